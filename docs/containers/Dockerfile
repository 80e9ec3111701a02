# Trains as the image is built, and starts warm ever after. Build it in a folder
# that holds app.jar and the classfs binary. See ../containers.md.
FROM eclipse-temurin:25-jre
COPY classfs /usr/local/bin/classfs
COPY app.jar /app/app.jar

ARG PORT=8080
ENV SERVER_PORT=$PORT
ENV CLASSFS_CACHE=/app/app.cfs

# State the limits that the container will have, not those of the builder.
RUN classfs share --public && \
    classfs train --cpus 1 --memory 1GiB --ready port:$PORT -- -jar /app/app.jar

USER 10001
ENTRYPOINT ["classfs", "java", "-jar", "/app/app.jar"]
