FROM debian:12-slim AS build
WORKDIR /source
COPY . .
RUN scripts/build -DBUILD_TESTING=ON --target iidfinder load_capture

FROM debian:12-slim AS runtime
COPY scripts/packages /usr/local/sbin/
RUN packages ca-certificates libinih1 libodbc2 librdkafka1 libsimdjson14 libsqlite3-0 libxml2 libxxhash0 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system iidfinder \
    && install --directory --owner iidfinder /var/lib/iidfinder
COPY --from=build /source/build/iidfinder /usr/local/bin/

# What docker-compose.yml loads the sample shop and checks the result with.
FROM runtime AS harness
RUN packages jq libjansson4 sqlite3 && rm -rf /var/lib/apt/lists/*
COPY --from=build /source/build/tests/tools/load_capture /usr/local/bin/
WORKDIR /harness
COPY staging/shop staging/shop
COPY tests/compose tests/compose
USER iidfinder

FROM runtime AS iidfinder
USER iidfinder
VOLUME /var/lib/iidfinder
ENTRYPOINT ["iidfinder"]
CMD ["--help"]
