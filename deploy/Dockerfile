# From the checkout's root: docker build -f deploy/Dockerfile -t lilith .
FROM node:22-bookworm-slim AS build
WORKDIR /opt/lilith
COPY package.json package-lock.json .npmrc ./
RUN npm ci --include=dev --ignore-scripts
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:22-bookworm-slim
# The libraries that the model's code can import.
ARG PYTHON_PACKAGES="python3-numpy python3-openpyxl python3-pandas python3-sympy"
# For video, long recordings and scanned pages. Debian's yt-dlp is too old: see docs/media-tools.md.
ARG MEDIA_PACKAGES="ffmpeg poppler-utils"
RUN apt-get update \
  && apt-get install -y --no-install-recommends bubblewrap python3 tini $PYTHON_PACKAGES $MEDIA_PACKAGES \
  && rm -rf /var/lib/apt/lists/* \
  && install -d -o node -g node /var/cache/lilith
WORKDIR /opt/lilith
COPY --from=build /opt/lilith/node_modules node_modules
COPY --from=build /opt/lilith/dist dist
COPY assets assets
COPY bin bin
COPY LICENSE package.json ./
ENV PATH=/opt/lilith/bin:$PATH LILITH_HOME=/var/cache/lilith HF_HOME=/var/cache/lilith/models NODE_ENV=production

# The user "node", by number so that Kubernetes can tell that it is not root.
USER 1000:1000
EXPOSE 9464

# bubblewrap does not work under a container's default confinement: see docs/deploy.md.
ENTRYPOINT ["tini", "--"]
CMD ["lilith-node", "--role", "all", "--http", "0.0.0.0:9464"]
