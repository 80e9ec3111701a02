# Programs that a script starts, each as its makers publish it, with a small
# workload. The tests need only Tomcat; `make bench` installs the rest, for
# which it needs npm, pip and micromamba.

TOOL_APPS := build/apps/tools

apps: $(TOOL_APPS)/tomcat/webapps/ROOT.war

.PHONY: bench-apps
bench-apps: apps $(addprefix $(TOOL_APPS)/,maven/bin/mvn gradle/bin/gradle checkout/pom.xml \
	javac/sources.txt kotlinc/bin/kotlinc spark/pyspark/version.py wildfly/bin/standalone.sh jruby/bin/jruby \
	kotlinc/Calculator.kt spark/job.py jruby/words.rb)

# The folder of the program that the target belongs to.
tool_dir = $(TOOL_APPS)/$(firstword $(subst /, ,$(@:$(TOOL_APPS)/%=%)))

define empty_tool_dir
	@echo "installing $(tool_dir)"
	@rm -rf $(tool_dir) && mkdir -p $(tool_dir)
endef

# $(call download,GROUP:ARTIFACT:VERSION:TYPE[:CLASSIFIER]) leaves that file alone in the program's folder.
define download
	$(empty_tool_dir)
	@$(MVN) org.apache.maven.plugins:maven-dependency-plugin:3.11.0:copy -Dartifact=$1 -DoutputDirectory=$(tool_dir)
endef

# Replaces the tarball in the program's folder with its contents.
define untar
	@cd $(tool_dir) && tarball=$$(ls) && tar -xzf $$tarball --strip-components=1 --no-same-owner && rm $$tarball
	@chmod -R go+rX,go-w $(tool_dir)
endef

$(TOOL_APPS)/tomcat/webapps/ROOT.war: $(call inputs,integration/apps/tomcat) integration/apps/tomcat/server.xml | tools
	$(call download,org.apache.tomcat:tomcat:11.0.24:tar.gz)
	$(untar)
	$(maven)
	@cp $(<D)/server.xml $(tool_dir)/conf/ && rm -r $(@D)/* && mv $(<D)/target/$(@F) $@

$(TOOL_APPS)/maven/bin/mvn: | tools
	$(call download,org.apache.maven:apache-maven:3.9.16:tar.gz:bin)
	$(untar)

$(TOOL_APPS)/wildfly/bin/standalone.sh: | tools
	$(call download,org.wildfly:wildfly-dist:35.0.1.Final:tar.gz)
	$(untar)

$(TOOL_APPS)/jruby/bin/jruby: | tools
	$(call download,org.jruby:jruby-dist:9.4.14.0:tar.gz:bin)
	$(untar)

$(TOOL_APPS)/javac/sources.txt: | tools
	$(call download,commons-cli:commons-cli:1.11.0:jar:sources)
	@cd $(@D) && unzip -q *.jar 'org/*' -d src && rm *.jar && find src -name '*.java' | sort >$(@F)

# JetBrains publishes the compiler with its scripts on npm; Maven Central has only the jars.
$(TOOL_APPS)/kotlinc/bin/kotlinc:
	$(empty_tool_dir)
	@cd $(tool_dir) && npm pack --silent kotlin-compiler@1.9.25 >/dev/null
	$(untar)
	@chmod +x $(@D)/*

$(TOOL_APPS)/gradle/bin/gradle:
	$(empty_tool_dir)
	@rmdir $(tool_dir) && micromamba create --yes --quiet --no-deps --always-copy --root-prefix "$(TOOLS)/mamba" \
		--prefix "$(CURDIR)/$(tool_dir)" --override-channels --channel conda-forge gradle=9.2.1

$(TOOL_APPS)/spark/pyspark/version.py:
	$(empty_tool_dir)
	@python3 -m pip install --quiet --target $(tool_dir) pyspark==3.5.7

# Maven and Gradle build copies of this project, offline. Building it once fetches what they need.
$(TOOL_APPS)/checkout/pom.xml: $(call inputs,integration/apps/checkout) $(wildcard integration/apps/checkout/*.gradle) \
		| $(TOOL_APPS)/maven/bin/mvn
	$(empty_tool_dir)
	@PATH="$(CURDIR)/$(TOOL_APPS)/maven/bin:$$PATH" $(MVN) --file $< clean package
	@rm -r $(<D)/target && cp -r $(<D)/. $(@D)

$(TOOL_APPS)/kotlinc/Calculator.kt: integration/apps/workloads/Calculator.kt | $(TOOL_APPS)/kotlinc/bin/kotlinc
	@cp $< $@

$(TOOL_APPS)/spark/job.py: integration/apps/workloads/job.py | $(TOOL_APPS)/spark/pyspark/version.py
	@cp $< $@

$(TOOL_APPS)/jruby/words.rb: integration/apps/workloads/words.rb | $(TOOL_APPS)/jruby/bin/jruby
	@cp $< $@

# make soak connects the sample to a real PostgreSQL.
$(TOOL_APPS)/postgresql/postgresql.jar: | tools
	$(call download,org.postgresql:postgresql:42.7.8)
	@mv $(@D)/*.jar $@
