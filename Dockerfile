FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked && strip target/release/sparqlmux

FROM debian:bookworm-slim
# The system's certificates are needed for stores behind HTTPS.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home sparqlmux \
    && install --directory --owner sparqlmux /data
COPY --from=build /source/target/release/sparqlmux /usr/local/bin/
USER 10001
WORKDIR /data
ENTRYPOINT ["sparqlmux"]
CMD ["serve"]
