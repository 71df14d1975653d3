#include "platform/posix/files.hpp"
#include "policy/text.hpp"
#include "tests/bench/benchmark.hpp"
#include "tests/bench/stage.hpp"

namespace sbx::bench {

/// curl against a Node server on loopback, directly and with a placeholder, in turns. Each figure is a median
/// of five.
std::vector<Figure> ended_tls(const Stage& stage) {
  write_file(stage.home() + "/server.js", R"(const fs = require("fs"), block = Buffer.alloc(1 << 20);
const server = require("https").createServer({ key: fs.readFileSync("key"), cert: fs.readFileSync("cert") }, (request, reply) => {
  if (request.url !== "/large") return reply.end("small");
  reply.setHeader("Content-Length", 1 << 30);
  require("stream").Readable.from(Array(1024).fill(block)).pipe(reply);
}).listen(0, "127.0.0.1", () => console.log(server.address().port));)");
  write_file(stage.home() + "/tls.json",
             R"({"network": {"allowedDomains": ["bench.test"], "hosts": {"bench.test": "127.0.0.1"}},
    "credentials": {"allowRead": ["bench.test"], "env": {"BENCH_TOKEN": ["bench.test"]}}})");
  stage.run({"bash", "-ec", R"sh(cd; export BENCH_TOKEN=made0up1Token2For3The4Benchmark SSL_CERT_FILE=~/cert
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=a -addext subjectAltName=DNS:bench.test 2> /dev/null
exec 3< <(exec "$1" server.js); trap "kill $!" EXIT; read -r port <&3; cd app
get="curl -fs -H \"Authorization: \$BENCH_TOKEN\" --cacert \$SSL_CERT_FILE --resolve bench.test:$port:127.0.0.1 -o /dev/null -w '%{time_total}\n'"
median() { sort -g | awk '{ all[NR] = $1 } END { print all[int((NR + 1) / 2)] }'; }
for round in 1 2 3 4 5; do for path in large 'small[1-2000]'; do
  bash -c "$get 'https://bench.test:$port/$path'" | median >> ~/"direct-${path:0:5}"
  "$0" run --policy ~/tls.json -c "$get 'https://bench.test:$port/$path'" | median >> ~/"ended-${path:0:5}"
done; done
for name in {direct,ended}-{large,small}; do median < ~/"$name"; done > ~/seconds)sh",
             stage.sbxctl({}).front(), node_program()});
  std::vector<double> seconds;
  for (const std::string& line : split(trim(try_read_file(stage.home() + "/seconds").value()), '\n'))
    seconds.push_back(std::stod(line));
  const double share = seconds.at(0) / seconds.at(2);
  const double extra = 1000 * (seconds.at(3) - seconds.at(1));
  return {
      {"1 GiB with a login", quantity(1024 / seconds[0], 0, "MiB/s"), quantity(1024 / seconds[2], 0, "MiB/s"),
       quantity(share, 2, "x"), "at least 0.5 x", standing_of(share >= 0.5)},
      {"a request with a login, on a kept connection", quantity(1000 * seconds[1], 3, "ms"),
       quantity(1000 * seconds[3], 3, "ms"), "bare + " + quantity(extra, 2, "ms"), "bare + 0.5 ms",
       standing_of(extra < 0.5)}};
}

}  // namespace sbx::bench
