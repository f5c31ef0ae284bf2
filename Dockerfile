# The last stage is iidfinder itself. `connect` and `harness` are for docker-compose.yml.
FROM debian:12-slim AS build
WORKDIR /source
COPY . .
RUN scripts/build -DBUILD_TESTING=ON --target iidfinder load_capture \
    && tests/compose/libraries build/iidfinder >iidfinder.packages \
    && tests/compose/libraries build/tests/tools/load_capture >harness.packages

FROM debian:12-slim AS base
COPY scripts/packages /usr/local/sbin/
RUN useradd --system iidfinder && install --directory --owner iidfinder /var/lib/iidfinder

FROM debian:12-slim AS jars
WORKDIR /source
COPY scripts/packages scripts/
COPY tests/kafka/jars tests/kafka/
COPY tests/pipeline/pom.xml .
RUN jars=$(tests/kafka/jars pom.xml) && install -D --mode 644 --target-directory /jars "$jars"/*

FROM base AS connect
RUN packages curl default-jre-headless && rm -rf /var/lib/apt/lists/*
COPY --from=jars /jars /jars
COPY tests/pipeline/connect tests/pipeline/connect.properties /connect/
USER iidfinder

FROM base AS runtime
COPY --from=build /source/iidfinder.packages /tmp/
RUN xargs --arg-file /tmp/iidfinder.packages packages ca-certificates odbc-mariadb odbc-postgresql \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /source/build/iidfinder /usr/local/bin/

FROM runtime AS harness
COPY --from=build /source/harness.packages /tmp/
RUN xargs --arg-file /tmp/harness.packages packages jq python3-mysqldb python3-psycopg2 sqlite3 \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /source/build/tests/tools/load_capture /usr/local/bin/
WORKDIR /harness
COPY config config
COPY staging/shop staging/shop
COPY tests/compose tests/compose
COPY tests/pipeline tests/pipeline
ENV PYTHONPATH=/harness/tests/pipeline
USER iidfinder

FROM runtime AS iidfinder
USER iidfinder
VOLUME /var/lib/iidfinder
ENTRYPOINT ["iidfinder"]
CMD ["--help"]
