# GRAPHKIN_API_KEY=... docker compose -f deploy/compose.yaml up -d
services:
  graphkin:
    build: ..
    image: graphkin
    restart: unless-stopped
    environment:
      GRAPHKIN_API_KEY: ${GRAPHKIN_API_KEY:?set it to a secret, such as the output of openssl rand -hex 32}
      GRAPHKIN_READ_KEY: ${GRAPHKIN_READ_KEY:-}
      GRAPHKIN_KEYS_FILE: ${GRAPHKIN_KEYS_FILE:-} # a path in the container, such as /data/keys.json
    ports:
      - 127.0.0.1:8080:8080 # plain HTTP stays on this machine; nginx.conf adds TLS
    volumes:
      - data:/data
    stop_grace_period: 40s # more than --drain-timeout
    read_only: true
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
    logging:
      driver: local # rotates

volumes:
  data:
    name: graphkin
