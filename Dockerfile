ARG BASE=docker.io/library/debian:bookworm-slim

FROM ${BASE} AS build
WORKDIR /source
COPY deploy/packages.sh deploy/
RUN sh deploy/packages.sh build && apt-get install -qq --no-install-recommends make
COPY . .
# The packages to run with are read off the program, so they fit whichever release BASE is.
RUN make && strip build/graphkin \
    && objdump -p build/graphkin | awk '$1 == "NEEDED" {print "*/" $2}' | xargs dpkg -S \
        | grep -v ^diversion | cut -d: -f1 | sort -u > build/run-packages
# LIBLINEAR and LAPACK are linked into the program, so their licences go with it.
RUN cat /usr/share/doc/liblinear-dev/copyright /usr/share/doc/liblapack-dev/copyright > build/licences

FROM ${BASE}
COPY --from=build /source/build/run-packages /tmp/
RUN apt-get update -qq \
    && xargs -a /tmp/run-packages apt-get install -qq --no-install-recommends curl \
    && rm -rf /var/lib/apt/lists/* /tmp/run-packages \
    && install -d -o 10001 -g 10001 -m 700 /data
COPY --from=build /source/build/graphkin /usr/local/bin/
COPY --from=build /source/build/licences /usr/local/share/doc/graphkin/

USER 10001:10001
WORKDIR /data
VOLUME /data
# Listening beyond loopback, it will not start without GRAPHKIN_API_KEY.
ENV GRAPHKIN_DB=/data/graphkin.db GRAPHKIN_HOST=0.0.0.0 GRAPHKIN_PORT=8080
EXPOSE 8080
HEALTHCHECK --interval=15s --timeout=5s --start-period=5m \
    CMD curl -fsk --noproxy '*' "http${GRAPHKIN_TLS_CERT:+s}://127.0.0.1:$GRAPHKIN_PORT/healthz" || exit 1
ENTRYPOINT ["graphkin"]
CMD ["serve"]
