FROM docker.io/library/rust:1.95-alpine3.22 AS build
# Alpine keeps only the newest build of a package, so a pinned version would soon fail to install.
# hadolint ignore=DL3018
RUN apk add --no-cache musl-dev
WORKDIR /skillfit
COPY Cargo.toml Cargo.lock ./
COPY benches benches
COPY fuzz fuzz
COPY rules rules
COPY src src
RUN cargo build --release --locked

FROM docker.io/library/alpine:3.22
# --base reads the other revision through git.
# hadolint ignore=DL3018
RUN apk add --no-cache git
COPY --from=build /skillfit/target/release/skillfit /usr/local/bin/
WORKDIR /repo
ENTRYPOINT ["skillfit"]
