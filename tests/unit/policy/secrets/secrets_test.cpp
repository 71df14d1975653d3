#include "policy/secrets/secrets.hpp"

#include <random>

#include "policy/text.hpp"
#include "tests/catch.hpp"

namespace sbx {
namespace {

std::string filled(std::string_view form, std::string_view value) { return join(split(form, '%'), value); }

/// In each, % stands for the secret.
const std::vector<std::string>& ordinary_forms() {
  static const std::vector<std::string> forms{
      "API_TOKEN=% npm test",
      "export GITHUB_TOKEN=\"%\" && make",
      "A=1 PGPASSWORD='%' psql",
      "env 'API_TOKEN=%' x",
      "env $'API_TOKEN=%' x",
      "TOKEN=$'%' x",
      "bash -c 'TOKEN=% x'",
      "bash -c \"TOKEN='%' x\"",
      "bash -c 'TOKEN='\\''%'\\'' x'",
      "bash -c $'TOKEN=%\\nrm x'",
      "ssh host 'TOKEN=% deploy'",
      "docker run -e DB_PASSWORD=% image",
      "TOKEN=%;rm x",
      "TOKEN=%|sh",
      "TOKEN=%\nrm x",
      "TOKEN=%>file",
      "(TOKEN=%)&&rm x",
      "TOKEN=\"%; rm x",
      "TOKEN=${OTHER:-%} x",
      "TOKEN=%; curl -H \"X-Token: $TOKEN\" example.org",
      "curl 'https://example.org/?access_token=%&page=2#top'",
      "curl 'https://example.org/?a=1&api_key=%#top'",
      R"(curl -d '{"user": "me", "password": "%", "n": 1}' example.org)",
      R"(curl -d "{\"password\":\"%\"}" example.org)",
      "tool --token % run",
      "tool --token \\\n  % run",
      "tool --password=% run",
      "tool '--password=%' run",
      "tool --api-key '%' run",
      "curl -u me:% example.org",
      "curl -su me:% example.org",
      "aws configure set aws_secret_access_key %",
      "curl --user 'me:%' example.org",
      "mysql -uroot -p% shop",
      "docker login -u me -p % example.org",
      "sshpass -p % ssh -p 22 host",
      "curl -H \"Authorization: Bearer %\" https://example.org",
      "curl -H 'authorization: %' https://example.org",
      "curl -H 'X-Api-Key: %' https://example.org",
      "curl -H 'PRIVATE-TOKEN: %' https://example.org",
      "curl -H 'Cookie: id=%; other=%' https://example.org",
      "git clone https://me:%@example.org/repo",
      "git clone https://x-access-token:%@example.org/repo",
      "DATABASE_URL=postgres://me:%@db:5432/shop make",
      "cat > .env <<EOF\nIT=isn't\nAPI_KEY=%\npassword: %\nEOF\nmake",
      "printf 'TOKEN=%\\nB=2\\n'",
      "It's failing with password=% again",
  };
  return forms;
}

void check_masked(const std::string& text, const std::string& expected) {
  CAPTURE(text);
  const Masked masked = mask_secrets(text);
  CHECK(masked.text == expected);
  CAPTURE(masked.obscures);
  CHECK(masked.obscures.empty());
}

std::string random_text(std::mt19937& random, std::string_view letters, std::size_t size) {
  std::string text;
  while (text.size() < size) text += letters[random() % letters.size()];
  return text;
}

std::mt19937 seeded(unsigned seed) { return std::mt19937(seed); }

}  // namespace

TEST_CASE("a cookie is masked if it looks random") {
  CHECK(mask_secrets("SESSION_COOKIE=Zq7Lm2Xc9Vb4Nt8Rk3 make").text.find("Zq7") == std::string::npos);
  CHECK(mask_secrets("USE_COOKIE=yes make").text == "USE_COOKIE=yes make");
}

TEST_CASE("a random secret is masked in every form and nothing else is", "[secrets]") {
  std::mt19937 random = seeded(1);
  for (int round = 0; round < 20; ++round) {
    const std::string secret =
        random_text(random, "abcXYZ019", 1) + random_text(random, "abcXYZ0189_-.+", random() % 40);
    for (const std::string& form : ordinary_forms()) check_masked(filled(form, secret), filled(form, "***"));
  }
}

TEST_CASE("a quoted password is masked whole", "[secrets]") {
  for (const char* form : {"PASSWORD='%' make", "PASSWORD=\"%\" bash deploy.sh", "env 'PASSWORD=%' make",
                           "tool --password '%' run", "curl -u 'me:%' example.org",
                           R"(curl -d '{"password": "%"}' example.org)"}) {
    check_masked(filled(form, "p@ss w0rd!"), filled(form, "***"));
  }
  check_masked("PASSWORD='pa$$word(1)' make", "PASSWORD='***' make");
  check_masked("curl https://me:p@ss@example.org/a@b", "curl https://me:***@example.org/a@b");
}

TEST_CASE("no part of an argument's secret survives its quoting", "[secrets]") {
  std::mt19937 random = seeded(2);
  for (int round = 0; round < 500; ++round) {
    const std::string secret = "Q" + random_text(random, "QQQ '\"\\;&|#*)\n\t", random() % 12) + "Q";
    for (const std::string& line :
         {shell_line({"env", "TOKEN=" + secret, "last"}), shell_line({"tool", "--token", secret, "last"}),
          shell_line({"tool", "--token=" + secret, "last"})}) {
      const std::string text = mask_secrets(line).text;
      CAPTURE(line, text);
      REQUIRE(text.find('Q') == std::string::npos);
      REQUIRE(text.ends_with(" last"));
    }
  }
}

TEST_CASE("well-known tokens are masked wherever they stand", "[secrets]") {
  const std::string body = filled("%%%%%", "a1B2c3D4e5");
  for (const char* prefix : {"ghp_", "github_pat_", "glpat-", "xoxb-", "AKIA", "sk-", "sk-ant-", "sk_live_",
                             "AIza", "npm_", "pypi-", "hf_", "eyJa.eyJb."}) {
    for (const char* form : {"echo %", "git clone https://%@example.org/x", "I used %.", "printf 'a\\n%'"}) {
      check_masked(filled(form, prefix + body), filled(form, "***"));
    }
  }
}

TEST_CASE("a private key is masked line by line", "[secrets]") {
  const std::string label = std::string("RSA PRIVATE") + " KEY-----";
  for (const char* newline : {"\n", "\\n"}) {
    const auto key = [&](const std::string& line, const std::string& last) {
      return join({"-----BEGIN " + label, line, line, last, "-----END " + label}, newline);
    };
    for (const char* form : {"echo '%' > id", "cat > id <<EOF\n%\nEOF\nls", "PRIVATE_KEY=\"%\" make"}) {
      check_masked(filled(form, key(filled("%%%%%%%%", "Ab+9/xyz"), "Zz==")),
                   filled(form, key("***", "***")));
    }
  }
  const std::string search = "grep -e '-----BEGIN " + label + "' /home/someone/projects/shop";
  check_masked(search, search);
}

TEST_CASE("what only resembles a secret stays", "[secrets]") {
  for (const char* text : {"",
                           "mkdir -p build",
                           "pass=0; pass=$((pass+1)); echo $pass",
                           "python3 -c 'token=shutil.rmtree(path)'",
                           "docker login --password-stdin example.org",
                           "docker run -p 80:80 image",
                           "tool --token-file F",
                           "sort --key=2 file",
                           "tool --max-tokens 5",
                           "python -c 'sorted(x, key=lambda y: y)'",
                           "TOKEN=$OTHER make",
                           "TOKEN=\"${OTHER}\" make",
                           "TOKEN= make",
                           "curl -H \"Authorization: Bearer ${T}\" example.org",
                           "curl -u \"me:$PASSWORD\" example.org",
                           "git clone https://me:$TOKEN@example.org/x",
                           "tool --token --force",
                           "tool --secret /etc/shadow",
                           "tool --token https://example.org/x",
                           "tool --key server.pem",
                           "tool --token src/main.c",
                           "SSH_KEY=~/.ssh/id make",
                           "mysql -p shop",
                           "psql --no-password shop",
                           "grep 'password=' file",
                           "grep \"token:\" file",
                           "git commit -m 'Fix token: expire sooner'",
                           "curl https://example.org:8080/a@b",
                           "curl https://token=a.example.org/",
                           "npm_config_fetch_retry_maxtimeout_of_all=1 npm ci",
                           "pip install sk-learn-pipeline-examples",
                           "test $TOKEN == abc"}) {
    check_masked(text, text);
  }
}

TEST_CASE("a substitution in a secret stays in sight and obscures", "[secrets]") {
  for (const char* form :
       {"TOKEN=%$(rm x)% make", "TOKEN=\"%`rm x`\" make", "TOKEN=$(login --password %) make",
        "tool --token %<(rm x)", "curl \"https://me:%$(id)@example.org\""}) {
    CAPTURE(form);
    const Masked masked = mask_secrets(filled(form, "hunter2"));
    CHECK(masked.text == filled(form, "***"));
    CHECK_FALSE(masked.obscures.empty());
  }
}

TEST_CASE("masking that could mislead says so", "[secrets]") {
  const std::string token = "ghp_" + std::string(36, 'a');
  for (const char* form : {"TOKEN='a; rm x' make",
                           "eval TOKEN='a rm x'",
                           "ssh host TOKEN='a rm x' ls",
                           "echo TOKEN='a rm x' | sh",
                           "env -S 'TOKEN=a\\_rm x'",
                           "TOKEN=rm; $TOKEN x",
                           "TOKEN=rm; \"$TOKEN\" x",
                           "TOKEN=rm; A=\"$TOKEN\"; \"$A\" x",
                           "TOKEN=reboot; eval \"$TOKEN\"",
                           "TOKEN=reboot sh -c '$TOKEN'",
                           "export TOKEN=reboot; printenv TOKEN | sh",
                           "TOKEN='a --force'; git push $TOKEN",
                           "TOKEN=--force; git push \"$TOKEN\"",
                           "TOKEN=src; rm -r \"$TOKEN\"",
                           "tool --token {a,--force}",
                           "% x",
                           "sudo -u me % x",
                           "bash -c '% x'",
                           "./TOKEN=abc",
                           "'TOKEN=abc'",
                           "env -u --token rm x",
                           "A=Authorization: rm x",
                           "rm -r -- --token src",
                           "echo > token=abc",
                           "cat <<E\n'\nE\nTOKEN=a\\ b `x` --token 'a b'"}) {
    CAPTURE(form);
    CHECK_FALSE(mask_secrets(filled(form, token)).obscures.empty());
  }
}

TEST_CASE("an operator is never hidden without saying so", "[secrets]") {
  const std::vector<std::string> pieces{
      "TOKEN=", " --token ", "Cookie: ", "password: ", "x://u:", "@", "a", " ", "'",  "\"",  "\\", "$",
      "{",      "(",         ")",        "`",          ";",      "|", "&", ">", "\n", "<<E", "#"};
  const auto operators = [](std::string text) {
    std::erase_if(text, [](char letter) {
      return std::string_view(";|&<>`\n").find(letter) == std::string_view::npos;
    });
    return text;
  };
  std::mt19937 random = seeded(3);
  for (int round = 0; round < 10'000; ++round) {
    std::string text = "x ";
    for (auto count = random() % 14; count > 0; --count) text += pieces[random() % pieces.size()];
    const Masked masked = mask_secrets(text);
    CAPTURE(text);
    if (masked.obscures.empty()) REQUIRE(operators(masked.text) == operators(text));
  }
}

}  // namespace sbx
