# Neo4j for kgtool, reachable from this machine only:  NEO4J_PASSWORD=... docker compose up -d
services:
  neo4j:
    image: neo4j:5.26-community
    # The image's own NEO4J_AUTH cannot hold a password with a slash, so the password is set here.
    command: [sh, -c, 'neo4j-admin dbms set-initial-password -- "$$INITIAL_PASSWORD" && exec neo4j console']
    ports:
      - "127.0.0.1:7474:7474"
      - "127.0.0.1:7687:7687"
    environment:
      INITIAL_PASSWORD: ${NEO4J_PASSWORD:?set NEO4J_PASSWORD to eight characters or more}
      NEO4J_server_memory_heap_max__size: 2G
      NEO4J_server_memory_pagecache_size: 1G
      NEO4J_dbms_usage__report_enabled: "false"
    volumes:
      - data:/data
volumes:
  data:
