openapi: 3.1.0
info:
  title: iidfinder
  version: "1"
  description: >
    Reads the stores of one `iidfinder run --listen` or `iidfinder serve`. Each answer about a
    store is as of one commit. Numbers keep every digit, so parse rows with care for 64-bit
    integers and decimals. Answers may gain members. Every GET also takes HEAD.
servers:
  - url: http://127.0.0.1:8470
security:
  - {}
  - token: []

paths:
  /v1/instances/{lu}/{iid}:
    get:
      operationId: getInstance
      summary: One instance, as `iidfinder get` prints it
      parameters:
        - $ref: "#/components/parameters/lu"
        - $ref: "#/components/parameters/iid"
        - { name: If-None-Match, in: header, schema: { type: string } }
      responses:
        "200":
          description: The root row, with each child table as an array of rows in key order
          headers:
            ETag: { description: Changes when the document does, required: true, schema: { type: string } }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Instance" }
        "304": { description: The document still has that ETag }
        "404": { $ref: "#/components/responses/Refusal" }
        default: { $ref: "#/components/responses/Refusal" }

  /v1/instances/{lu}:
    get:
      operationId: listInstances
      summary: A page of IIDs, in the order of their bytes
      parameters:
        - $ref: "#/components/parameters/lu"
        - { name: after, in: query, description: The last page's `next`, schema: { type: string }, example: "1" }
        - { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 10000, default: 100 } }
      responses:
        "200":
          description: The page
          content:
            application/json:
              schema:
                type: object
                required: [iids, next]
                properties:
                  iids: { $ref: "#/components/schemas/Names" }
                  next: { type: [string, "null"] }
        default: { $ref: "#/components/responses/Refusal" }

  /v1/sync/{lu}/{iid}:
    post:
      operationId: syncInstance
      summary: Runs the work that is due for one instance, and waits until it is committed
      parameters:
        - $ref: "#/components/parameters/lu"
        - $ref: "#/components/parameters/iid"
        - name: mode
          in: query
          description: "`force` runs all that decisions allow, due or not"
          schema: { type: string, enum: ["on", force], default: "on" }
      responses:
        "200":
          description: The sync is over, well or not
          content:
            application/json:
              schema:
                type: object
                required: [state, reason]
                properties:
                  state: { $ref: "#/components/schemas/SyncState" }
                  reason: { type: string }
        "404": { $ref: "#/components/responses/Refusal" }
        "409": { $ref: "#/components/responses/Refusal" }
        default: { $ref: "#/components/responses/Refusal" }

  /v1/explain:
    get:
      operationId: explainRow
      summary: A row's IIDs and its path to each, or the parent that it waits for
      parameters:
        - { name: table, in: query, required: true, description: "`table` or `LU.table`", schema: { type: string }, example: orders }
        - { name: key, in: query, required: true, description: Several columns are joined as in an IID, schema: { type: string }, example: "101" }
        - { name: after, in: query, description: "The last IID of the last page, if that had `more`", schema: { type: string } }
        - { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 1000, default: 20 } }
        - $ref: "#/components/parameters/store"
      responses:
        "200":
          description: One place for each table of that name, whether or not the row is there
          content:
            application/json:
              schema:
                type: object
                required: [commit, places]
                properties:
                  commit: { type: integer }
                  dead_letters: { type: integer }
                  places: { type: array, items: { $ref: "#/components/schemas/Place" } }
        default: { $ref: "#/components/responses/Refusal" }

  /v1/orphans:
    get:
      operationId: listOrphans
      summary: Orphans, grouped by the parent that they wait for
      parameters:
        - { name: table, in: query, description: "Default: all but looked-up tables", schema: { type: string }, example: orders }
        - { name: order, in: query, schema: { type: string, enum: [most, oldest], default: most } }
        - { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 1000, default: 100 } }
        - $ref: "#/components/parameters/store"
      responses:
        "200":
          description: The first groups
          content:
            application/json:
              schema:
                type: object
                required: [groups]
                properties:
                  groups:
                    type: array
                    items:
                      type: object
                      required: [lu, table, parent_table, parent, rows, since_ms, keys]
                      properties:
                        lu: { type: string }
                        table: { type: string }
                        parent_table: { type: string }
                        parent: { $ref: "#/components/schemas/Columns" }
                        rows: { type: integer }
                        since_ms: { type: integer }
                        keys: { type: array, maxItems: 5, items: { $ref: "#/components/schemas/Columns" } }
        default: { $ref: "#/components/responses/Refusal" }

  /v1/dead-letters:
    get:
      operationId: listDeadLetters
      summary: A page of dead letters, oldest first
      parameters:
        - { name: after, in: query, description: The last page's `next`, schema: { type: integer, minimum: 0 } }
        - { name: reason, in: query, description: Text that it must contain, schema: { type: string }, example: key }
        - { name: origin, in: query, description: Text that it must contain, schema: { type: string }, example: orders }
        - { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 1000, default: 100 } }
        - $ref: "#/components/parameters/store"
      responses:
        "200":
          description: With a filter, a page may be short or empty before the last
          content:
            application/json:
              schema:
                type: object
                required: [total, letters, next]
                properties:
                  total: { type: integer }
                  letters: { type: array, items: { $ref: "#/components/schemas/DeadLetter" } }
                  next: { type: [integer, "null"] }
        default: { $ref: "#/components/responses/Refusal" }

  /v1/dead-letters/{id}:
    get:
      operationId: getDeadLetter
      summary: One dead letter, with its bytes
      parameters:
        - { name: id, in: path, required: true, schema: { type: integer }, example: 1 }
        - $ref: "#/components/parameters/store"
      responses:
        "200":
          description: The letter
          content:
            application/json:
              schema: { $ref: "#/components/schemas/DeadLetter", required: [headers, key, value] }
        "404": { $ref: "#/components/responses/Refusal" }
        default: { $ref: "#/components/responses/Refusal" }

  /v1/status:
    get:
      operationId: getStatus
      summary: Each store's status, as `iidfinder status --json` prints it
      responses:
        "200":
          description: The stores
          content:
            application/json:
              schema:
                type: object
                required: [stores]
                properties:
                  stores: { type: array, items: { $ref: "#/components/schemas/Status" } }
        default: { $ref: "#/components/responses/Refusal" }

  /v1/trend:
    get:
      operationId: getTrend
      summary: Throughput and lag over all stores, every 2 s for up to 15 minutes
      responses:
        "200":
          description: The samples, oldest first
          content:
            application/json:
              schema:
                type: object
                required: [samples]
                properties:
                  samples:
                    type: array
                    items:
                      type: object
                      required: [at_ms, messages_per_second, lag, lag_ms]
                      additionalProperties: { type: integer }
        default: { $ref: "#/components/responses/Refusal" }

  /metrics:
    get:
      operationId: getMetrics
      summary: Metrics, for Prometheus
      responses:
        "200":
          description: The text format, version 0.0.4
          content:
            text/plain:
              schema: { type: string }
        default: { $ref: "#/components/responses/Refusal" }

  /healthz:
    get:
      operationId: getHealth
      summary: Whether the process answers
      security: []
      responses:
        "200":
          description: It does
          content:
            application/json:
              schema: { type: object, required: [alive], properties: { alive: { const: true } } }
        default: { $ref: "#/components/responses/Refusal" }

  /readyz:
    get:
      operationId: getReadiness
      summary: Whether every store can be read, and none has paused its ingest
      security: []
      responses:
        "200":
          description: It is ready
          content:
            application/json:
              schema: { type: object, required: [ready], properties: { ready: { const: true } } }
        "503": { $ref: "#/components/responses/Refusal" }
        default: { $ref: "#/components/responses/Refusal" }

components:
  securitySchemes:
    token: { type: http, scheme: bearer, description: "What --token-file holds, if the server has one" }

  parameters:
    lu: { name: lu, in: path, required: true, schema: { type: string }, example: Customer }
    iid:
      name: iid
      in: path
      required: true
      description: Percent-encoded. For `.` and `..`, which clients rewrite, leave this empty and add `?iid=`.
      schema: { type: string }
      example: "1"
    store:
      name: store
      in: query
      description: A name from /v1/status; needed only if there are several
      schema: { type: string }
      example: store

  responses:
    Refusal:
      description: >
        400 a wrong request, LU or table; 401 no token; 403 another origin or host; 404 no such
        thing; 409 no writer; 413 a body; 503 try again, as after a time limit
      content:
        application/json:
          schema: { type: object, required: [error], properties: { error: { type: string } } }

  schemas:
    Names: { type: array, items: { type: string } }
    Columns: { type: object, description: Values by column name }
    SyncState: { type: string, enum: [current, due, held, skipped, failed, waiting, stale] }

    Instance:
      type: object
      properties:
        _sync:
          description: Only if the instance is not current
          type: object
          required: [state, affected]
          properties:
            state: { $ref: "#/components/schemas/SyncState" }
            reason: { type: string }
            retry_at_ms: { type: integer }
            affected: { $ref: "#/components/schemas/Names" }
        _duplicates: { description: Other root rows with the same IID, type: array, items: { type: object } }

    Place:
      type: object
      required: [lu, table, key, state, iids, more, paths]
      properties:
        lu: { type: [string, "null"], description: Null for a reference }
        table: { type: string }
        key: { $ref: "#/components/schemas/Columns" }
        state: { type: string, enum: [member, orphan, deleted, absent, reference] }
        last_change: { $ref: "#/components/schemas/Change" }
        incomplete: { $ref: "#/components/schemas/Names" }
        iids: { $ref: "#/components/schemas/Names" }
        more: { type: boolean }
        paths:
          type: array
          items:
            type: object
            required: [steps, end]
            properties:
              steps:
                description: From the row upwards
                type: array
                items:
                  type: object
                  required: [table, key, link]
                  properties:
                    table: { type: string }
                    key: { $ref: "#/components/schemas/Columns" }
                    link: { $ref: "#/components/schemas/Columns" }
              end: { type: string, enum: [instance, no_parent, null_link, unknown_link, filtered, not_searched] }
              iid: { type: string }
              where: { type: string }
              parent:
                type: object
                required: [table, columns]
                properties:
                  table: { type: string }
                  columns: { $ref: "#/components/schemas/Columns" }
                  deleted: { $ref: "#/components/schemas/Change" }

    Change:
      type: object
      properties:
        commit: { type: integer }
        source: { type: string }
        server: { type: string }
        position: { type: string }
        after_position: { type: string, description: "Of the change before, if this one has none" }
        time: { type: string, format: date-time }
        partition: { type: integer }
        snapshot: { type: boolean }
        dead_letter: { type: integer }
        deleted_at: { type: string, format: date-time }

    DeadLetter:
      type: object
      required: [id, origin, reason, topic, partition, offset, at]
      properties:
        id: { type: integer }
        origin: { type: string }
        reason: { type: string }
        topic: { type: [string, "null"] }
        partition: { type: [integer, "null"] }
        offset: { type: [integer, "null"] }
        at: { type: string, format: date-time }
        headers: { $ref: "#/components/schemas/Bytes" }
        key: { $ref: "#/components/schemas/Bytes" }
        value: { $ref: "#/components/schemas/Bytes" }

    Bytes:
      type: [object, "null"]
      required: [size]
      properties:
        size: { type: integer }
        text: { type: string }
        base64: { type: string, description: "In place of text, if it is not UTF-8" }
        cut: { type: boolean, description: Only the first 256 KiB are here }

    Counts:
      type: object
      required: [name, source, rows, orphans, incomplete, changes, stale, ignored]
      properties:
        name: { type: string }
        source: { type: string }
        rows: { type: integer }
        orphans: { type: integer }
        incomplete: { type: integer }
        changes: { type: integer }
        stale: { type: integer }
        ignored: { type: integer }

    Status:
      type: object
      required: [name, commit, messages, instances, dead_letters, writer, lag, lag_ms, lus, references, incomplete_history, partitions, passed_over]
      properties:
        name: { type: string }
        format: { type: integer }
        environment: { type: string }
        commit: { type: integer }
        messages: { type: integer }
        instances: { type: integer }
        dead_letters: { type: integer }
        writer: { type: string, enum: [none, running, paused] }
        paused: { type: string, description: The cause }
        lag: { type: integer, description: "Messages, as of the last commit" }
        lag_ms: { type: integer }
        lus: { type: array, items: { $ref: "#/components/schemas/Lu" } }
        references: { type: array, items: { $ref: "#/components/schemas/Counts" } }
        incomplete_history:
          type: array
          items: { type: object, required: [table], additionalProperties: { type: string } }
        partitions:
          type: array
          items:
            type: object
            required: [topic, partition, offset, lag]
            properties:
              topic: { type: string }
              partition: { type: integer }
              offset: { type: integer }
              lag: { type: [integer, "null"] }
        passed_over:
          type: array
          items:
            type: object
            required: [what, messages]
            properties:
              what: { type: string }
              messages: { type: integer }

    Lu:
      type: object
      required: [name, instances, duplicate_roots, sync, tables, tree, local_tables]
      properties:
        name: { type: string }
        instances: { type: integer }
        duplicate_roots: { type: integer }
        sync:
          type: object
          required: [due, held, skipped, failed, waiting, stale, reasons]
          additionalProperties: { type: integer }
          properties:
            reasons:
              type: array
              items:
                type: object
                required: [state, reason, instances, example]
                properties:
                  state: { $ref: "#/components/schemas/SyncState" }
                  reason: { type: string }
                  instances: { type: integer }
                  example: { type: string }
        tables: { type: array, items: { $ref: "#/components/schemas/Counts" } }
        tree:
          description: The same tables, in the same order
          type: array
          items:
            type: object
            required: [name, key]
            properties:
              name: { type: string }
              key: { $ref: "#/components/schemas/Names" }
              parent: { type: string }
              link: { type: object, additionalProperties: { type: string }, description: "The parent's columns, by its own" }
              looked_up: { type: boolean, description: "Its parent refers to it, so its orphans are only unused" }
        local_tables: { $ref: "#/components/schemas/Names" }
