#pragma once

#include "policy/text.hpp"
#include "tests/support/approver.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/site.hpp"

namespace sbx::test {

/// `tests/programs/forge` as forge.test and other.test, which the user trusts. Shell text knows them as
/// $FORGE and $OTHER, and finds their files in $OUTSIDE/www.
struct Forge {
  Forge() {
    port = server.read_line();
    box.environment["PORT"] = port;
    box.environment["FORGE"] = "https://forge.test:" + port;
    box.environment["OTHER"] = "https://other.test:" + port;
    box.environment["SSL_CERT_FILE"] = box.outside + "/cert";
    allow("{}");
  }

  Child start() {
    box.prepare(
        R"(cd $OUTSIDE; mkdir www; touch log; git config --global user.name n; git config --global user.email n@example.test
      openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=forge \
        -addext subjectAltName=DNS:forge.test,DNS:other.test,DNS:platform.claude.com)");
    return box.start_bare("exec forge $OUTSIDE " + token);
  }
  void allow(const std::string& credentials) const {
    write_file(box.home + "/.config/sbx/policy.json",
               R"({"network": {"allowedDomains": ["forge.test", "other.test"],
                   "hosts": {"forge.test": "127.0.0.1", "other.test": "127.0.0.1"}}, "credentials": )" +
                   credentials + "}");
  }
  /// Bare, where the text may say $TOKEN.
  void prepare(const std::string& text) { box.prepare("TOKEN=" + token + "\n" + text); }
  void log_in() { prepare("echo machine forge.test login u password $TOKEN > ~/.netrc; chmod 600 ~/.netrc"); }
  [[nodiscard]] std::string served() const { return read_file(box.outside + "/log"); }

  /// It succeeds with no refusal. The token is not in its output, in a file of its, or in its shell's memory.
  std::string check_works(const std::string& text, const Words& options = {}) {
    const Finished ran =
        box.run("set -e\n" + text +
                    "\npython3 -c '\nimport os, sys\nshell = f\"/proc/{os.getppid()}/\"\n"
                    "with open(shell + \"mem\", \"rb\") as memory, open(os.environ[\"TMPDIR\"] + "
                    "\"/memory\", \"wb\") as copy:\n"
                    "  for line in open(shell + \"maps\"):\n"
                    "    if \"[heap]\" in line or \"[stack]\" in line:\n"
                    "      begin, end = (int(at, 16) for at in line.split()[0].split(\"-\"))\n"
                    "      memory.seek(begin); copy.write(memory.read(end - begin))'; true",
                options);
    CAPTURE(text, ran.out, ran.err, served());
    CHECK(ran.status == 0);
    CHECK(ran.refusals().empty());
    const Finished all =
        box.run("env; grep -rahs -D skip . ~ . $TMPDIR | grep -aoE '[[:alnum:]]{36,40}' | sort -u", options);
    CHECK((ran.out + ran.err + all.out + box.ctl({"log", "--json"}).out).find(token) == std::string::npos);
    return ran.out;
  }

  const std::string token = "f0rgeT0ken7Qx2Lm9Zp4Vb8Nc3Rt6Yh1Kd5Wj";
  Sandbox box;
  Child server = start();
  std::string port;
};

}  // namespace sbx::test
