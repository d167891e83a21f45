ARG NODE_IMAGE=node:22-bookworm-slim

FROM ${NODE_IMAGE} AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --no-audit --no-fund
COPY . .
RUN npm run build && npm prune --omit=dev --no-audit --no-fund

FROM ${NODE_IMAGE}
# Certificates for a Temporal behind TLS, git for workspaces, bubblewrap for commands.
# The browser's tools need --build-arg PACKAGES='chromium fonts-liberation'.
ARG PACKAGES=
RUN apt-get update \
  && apt-get install -y --no-install-recommends bubblewrap ca-certificates git $PACKAGES \
  && rm -rf /var/lib/apt/lists/* \
  && install -d -o node -g node /data
WORKDIR /app
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
COPY package.json ./
COPY bin bin
COPY scripts/bootstrap.js scripts/
COPY examples examples
COPY deploy/config deploy/config
ENV NODE_ENV=production \
  BELAY_CONFIG=/app/deploy/config/belay.config.ts \
  BELAY_HOME=/data \
  BELAY_HOST=0.0.0.0
USER node
VOLUME /data
EXPOSE 7700
ENTRYPOINT ["node", "bin/belay.js"]
CMD ["api"]
