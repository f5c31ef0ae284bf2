# The sample shop through a one-node Kafka into a store:
#
#   docker compose run --build --rm test
#   docker compose exec iidfinder iidfinder get --store /var/lib/iidfinder Customer 1
#   docker compose down --volumes
name: iidfinder

services:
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
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]
      interval: 5s
      timeout: 20s
      retries: 24

  load:
    build: {context: ., target: harness}
    command: load_capture kafka:19092 staging/shop/capture.jsonl staging/shop/order-moves.jsonl
    depends_on:
      kafka: {condition: service_healthy}

  iidfinder:
    build: {context: ., target: iidfinder}
    command: run --staging /staging/staging.xml --store /var/lib/iidfinder --brokers kafka:19092
    volumes:
      - ./staging/shop:/staging:ro
      - store:/var/lib/iidfinder
    depends_on:
      load: {condition: service_completed_successfully}
    healthcheck:
      test: [CMD, iidfinder, status, --store, /var/lib/iidfinder]
      interval: 2s
      retries: 30

  test:
    build: {context: ., target: harness}
    profiles: [test]
    command: tests/compose/check /var/lib/iidfinder
    volumes:
      - store:/var/lib/iidfinder
    depends_on:
      iidfinder: {condition: service_healthy}

volumes:
  store:
