# A shop in PostgreSQL and in MariaDB, through Debezium and Kafka, into a store for each.
# See docs/pipeline.md.
#
#   docker compose up --build --wait
#   docker compose exec iidfinder iidfinder get --store /var/lib/iidfinder Customer 1
#   docker compose run --build --rm test           random SQL, compared with the source
#   docker compose run --build --rm test-replay    captured topics, with no database
#   docker compose up --build finder worker        captured topics, on a cluster; docs/scaling.md
#   docker compose --profile '*' down --volumes
name: iidfinder

x-password: &password ${SHOP_PASSWORD:-shop}

x-consumer: &consumer
  build: {context: ., target: iidfinder}
  depends_on:
    connectors: {condition: service_completed_successfully}
  healthcheck:
    test: [CMD, iidfinder, status, --store, /var/lib/iidfinder]
    interval: 2s
    retries: 30

services:
  postgres:
    image: postgres:15
    command: -c wal_level=logical
    ports:
      - 127.0.0.1:5432:5432
    environment:
      POSTGRES_DB: shop
      POSTGRES_PASSWORD: *password
    volumes:
      - ./tests/pipeline/postgres/shop.sql:/docker-entrypoint-initdb.d/1-shop.sql:ro
      - ./tests/compose/sample.sql:/docker-entrypoint-initdb.d/2-sample.sql:ro
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # By TCP, which opens only once those files have run.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, postgres]
      interval: 2s
      retries: 60

  mariadb:
    image: mariadb:10.11
    command: --log-bin=binlog --binlog-format=ROW --default-time-zone=+00:00
    ports:
      - 127.0.0.1:3306:3306
    environment:
      MARIADB_DATABASE: shop
      MARIADB_ROOT_PASSWORD: *password
    volumes:
      - ./tests/pipeline/mariadb/shop.sql:/docker-entrypoint-initdb.d/1-shop.sql:ro
      - ./tests/compose/sample.sql:/docker-entrypoint-initdb.d/2-sample.sql:ro
      - mariadb:/var/lib/mysql
    healthcheck:
      test: [CMD, healthcheck.sh, --connect, --innodb_initialized]
      interval: 2s
      retries: 60

  kafka:
    image: apache/kafka:4.4.0
    ports:
      - 127.0.0.1:9092:9092
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: INSIDE://:19092,HOST://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_LOG_RETENTION_MS: -1
    volumes:
      - kafka:/var/lib/kafka/data
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]
      interval: 5s
      timeout: 20s
      retries: 24

  connect:
    build: {context: ., target: connect}
    command: /connect/connect /var/lib/iidfinder kafka:19092 connect:8083 /jars
    init: true
    ports:
      - 127.0.0.1:8083:8083
    environment:
      POSTGRES_PASSWORD: *password
      MARIADB_ROOT_PASSWORD: *password
    volumes:
      - connect:/var/lib/iidfinder
    depends_on:
      kafka: {condition: service_healthy}
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://connect:8083/health"]
      interval: 2s
      retries: 60

  connectors:
    build: {context: ., target: connect}
    command: >-
      curl --fail-with-body --fail-early --retry 5 --no-progress-meter
      --header "Content-Type: application/json"
      --upload-file /config/debezium-postgres.json http://connect:8083/connectors/postgres/config
      --upload-file /config/debezium-mariadb.json http://connect:8083/connectors/mariadb/config
    volumes:
      - ./config:/config:ro
    depends_on:
      connect: {condition: service_healthy}
      mariadb: {condition: service_healthy}
      postgres: {condition: service_healthy}

  iidfinder:
    <<: *consumer
    command: >-
      run --staging /staging/staging.xml --store /var/lib/iidfinder --brokers kafka:19092
      --group postgres --topics "postgres.public.customer, postgres.public.orders, postgres.public.order_line,
      postgres.public.product, postgres.public.ticket, postgres.public.checkpoint"
    volumes:
      - ./tests/pipeline/postgres:/staging:ro
      - store:/var/lib/iidfinder

  iidfinder-mariadb:
    <<: *consumer
    command: >-
      run --staging /staging/staging.xml --store /var/lib/iidfinder --brokers kafka:19092
      --group mariadb --topics "mariadb.shop.customer, mariadb.shop.orders, mariadb.shop.order_line,
      mariadb.shop.product, mariadb.shop.ticket, mariadb.shop.checkpoint"
    volumes:
      - ./tests/pipeline/mariadb:/staging:ro
      - store-mariadb:/var/lib/iidfinder

  # What `scripts/test pipeline` runs. It makes databases, connectors and stores of its own.
  test:
    build: {context: ., target: harness}
    profiles: [test]
    entrypoint: >-
      python3 -m harness --brokers kafka:19092 --connect connect:8083 --crash-pipe /connect/crash
      --stores /tmp
    environment:
      PGHOST: postgres
      PGPORT: 5432
      PGUSER: postgres
      PGPASSWORD: *password
      MYSQL_HOST: mariadb
      MYSQL_TCP_PORT: 3306
      MYSQL_PWD: *password
    volumes:
      - connect:/connect
    depends_on:
      connect: {condition: service_healthy}
      mariadb: {condition: service_healthy}
      postgres: {condition: service_healthy}

  load:
    build: {context: ., target: harness}
    profiles: [replay, cluster]
    command: load_capture kafka:19092 staging/shop/capture.jsonl staging/shop/order-moves.jsonl
    depends_on:
      kafka: {condition: service_healthy}

  iidfinder-replay:
    <<: *consumer
    profiles: [replay]
    command: >-
      run --staging /staging/staging.xml --store /var/lib/iidfinder --brokers kafka:19092
      --group replay --topics "shop.public.customer, shop.public.orders, shop.public.order_line,
      shop.public.product"
    volumes:
      - ./staging/shop:/staging:ro
      - store-replay:/var/lib/iidfinder
    depends_on:
      load: {condition: service_completed_successfully}

  test-replay:
    build: {context: ., target: harness}
    profiles: [replay]
    command: tests/compose/check /var/lib/iidfinder
    volumes:
      - store-replay:/var/lib/iidfinder
    depends_on:
      iidfinder-replay: {condition: service_healthy}

  # One publishes and the other stands by. Each replica has a volume of its own.
  finder:
    <<: *consumer
    profiles: [cluster]
    deploy: {replicas: 2}
    command: >-
      run --staging /staging/staging.xml --store /var/lib/iidfinder --brokers kafka:19092
      --group finders --feed shop.feed --workers --failover
      --topics "shop.public.customer, shop.public.orders, shop.public.order_line,
      shop.public.product"
    volumes:
      - ./staging/shop:/staging:ro
    depends_on:
      load: {condition: service_completed_successfully}

  token:
    build: {context: ., target: iidfinder}
    profiles: [cluster]
    working_dir: /var/lib/iidfinder
    entrypoint: [sh, -c, "umask 077; test -s token || head -c 24 /dev/urandom | base32 >token"]
    volumes:
      - token:/var/lib/iidfinder

  worker:
    build: {context: ., target: iidfinder}
    profiles: [cluster]
    deploy: {replicas: 3}
    entrypoint:
      - sh
      - -c
      - >-
        exec iidfinder worker --staging /staging/staging.xml --store /var/lib/iidfinder
        --brokers kafka:19092 --feed shop.feed --listen 0.0.0.0:8470 --token-file /secret/token
        --advertise "http://$$(hostname):8470"
    ports:
      - 127.0.0.1::8470
    volumes:
      - ./staging/shop:/staging:ro
      - token:/secret:ro
    depends_on:
      finder: {condition: service_healthy}
      token: {condition: service_completed_successfully}

volumes:
  connect:
  kafka:
  mariadb:
  postgres:
  store:
  store-mariadb:
  store-replay:
  token:
