# The applications that the tests, the demo and the benchmark run. Each is a
# Maven project of its own, because each needs another parent.

THIRD_PARTY := $(patsubst %,build/apps/%.jar,openapi-generator-cli h2 wiremock-standalone \
	bcprov groovy opentelemetry-javaagent jacoco-agent zipkin s3mock \
	loader-2.0 loader-2.3 loader-3.1 loader-3.2 loader-4.1 loader-classic)
BOOT := $(addprefix build/apps/,boot2.jar boot3.jar boot4-properties.jar boot4-war.war)

apps: build/apps/sample.jar $(THIRD_PARTY) $(BOOT) build/apps/micronaut.jar build/apps/quarkus/quarkus-run.jar \
	build/apps/surefire/pom.xml

# $(call inputs,PROJECT): its pom and sources. The folders are among them so
# that removing a file counts as a change.
inputs = $1/pom.xml $(shell test ! -d $1/src || find $1/src)

MVN = MAVEN_OPTS="-Djansi.mode=strip -Djansi.noreset=true $$MAVEN_OPTS" JAVA_HOME="$(CURDIR)/build/jdk/default" \
	mvn --batch-mode --quiet
GOALS := -Dmaven.test.skip package

# Builds, from clean, the project whose pom is the first prerequisite.
define maven
	@echo "building $(<D) with Maven"
	@mkdir -p build/apps && rm -rf $(<D)/target
	@$(MVN) --file $< $(GOALS)
endef

build/apps/sample.jar: $(call inputs,integration/sample) | tools
	$(maven)
	@mv $(<D)/target/$(@F) $@

apps: build/apps/sample-crac.jar
build/apps/sample-crac.jar: GOALS += -Pcrac
build/apps/sample-crac.jar: $(call inputs,integration/sample) | tools
	$(maven)
	@mv $(<D)/target/sample.jar $@

$(THIRD_PARTY) &: integration/apps/third-party/pom.xml | tools
	$(maven)
	@mv $(<D)/target/*.jar build/apps/ && touch $(THIRD_PARTY)

$(BOOT): $(shell find integration/apps/boot-hello)

.SECONDEXPANSION:
$(BOOT) build/apps/micronaut.jar: build/apps/%: $$(call inputs,integration/apps/$$(basename $$*)) | tools
	$(maven)
	@mv $(<D)/target/$(@F) $@

build/apps/quarkus/quarkus-run.jar: $(call inputs,integration/apps/quarkus) | tools
	$(maven)
	@rm -rf $(@D) && mv $(<D)/target/quarkus-app $(@D) && touch $@

# Tests build this project themselves, offline. Running it once fetches what that needs.
build/apps/surefire/pom.xml: GOALS := test
build/apps/surefire/pom.xml: $(call inputs,integration/apps/surefire) | tools
	$(maven)
	@rm -rf $(@D) $(<D)/target && cp -r $(<D) $(@D)

include integration/apps/tools.mk
