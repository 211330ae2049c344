FROM --platform=$BUILDPLATFORM golang:1.26-alpine AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH VERSION
RUN CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -o /image/usr/local/bin/streamgap \
      -ldflags "-s -w -X github.com/streamgap/streamgap/internal/version.release=$VERSION" ./cmd/streamgap \
 && install -D -m 644 /etc/ssl/certs/ca-certificates.crt /image/etc/ssl/certs/ca-certificates.crt \
 && install -d -m 1777 /image/tmp

# The image has no Postgres of its own: it needs STREAMGAP_DATABASE_URL.
FROM scratch
COPY --from=build /image /
USER 65532:65532
ENV PATH=/usr/local/bin STREAMGAP_LISTEN=0.0.0.0:8080
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=6s --start-period=60s CMD ["streamgap", "health"]
ENTRYPOINT ["streamgap"]
CMD ["serve"]
