# From the checkout's root: docker build -f deploy/Dockerfile -t identity-hub .
FROM node:24-bookworm-slim AS build
WORKDIR /build
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts --no-audit --no-fund
RUN mkdir app && mv package.json schema.graphql dist migrations sql node_modules app \
  && chmod -R a+rX app && chmod a+x app/dist/cli/main.js

FROM node:24-bookworm-slim
COPY --from=build /build/app /opt/identity-hub
WORKDIR /usr/local/bin
RUN ln -s ../../../opt/identity-hub/dist/cli/main.js identity-hub
# 1000 is the base image's user node. The home is all that it may write.
WORKDIR /var/lib/identity-hub
RUN chown 1000:1000 . && chmod 700 .
USER 1000:1000
ENV NODE_ENV=production HOST=0.0.0.0 IDENTITY_HUB_HOME=/var/lib/identity-hub
VOLUME /var/lib/identity-hub
EXPOSE 4001
HEALTHCHECK --interval=10s --start-period=30s \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.PORT || 4001}/readyz`).then((answer) => process.exit(answer.ok ? 0 : 1))"]
ENTRYPOINT ["identity-hub"]
CMD ["serve"]
