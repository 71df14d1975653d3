#include "tests/catch.hpp"
#include "tests/unit/support/command_rules.hpp"

namespace sbx {
namespace {

// Written by a model, in the manner of coding agents. They are not taken from recorded sessions.
const std::vector<std::string> agent_commands{
    "ls -la",
    "pwd && ls",
    "git status --short",
    "git diff --stat HEAD~1",
    "git log --oneline -n 20",
    "git --no-pager diff -- src/main.rs",
    R"x(git log --format='%h %an %s' --since="2 weeks ago")x",
    R"x(git add -A && git commit -m "Fix the parser's off-by-one")x",
    "git commit -m \"$(cat <<'EOF'\nDon't push (yet)\n\nIt's `broken`.\nEOF\n)\"",
    "git add *.py",
    "git checkout -b feature/login",
    "git stash && git pull --rebase && git stash pop",
    "git show HEAD:src/app.ts | head -50",
    "git diff $(git merge-base HEAD main)..HEAD",
    "git diff --name-only | xargs wc -l",
    "git log @{u}..HEAD",
    "git stash show -p stash@{0}",
    "git rev-parse HEAD^{tree}",
    "GIT_PAGER=cat git log -3",
    "GIT_EDITOR=true git rebase --continue",
    "git -C ../lib status",
    "git blame -L 10,40 src/lib.rs",
    R"x(cd "$(git rev-parse --show-toplevel)" && make)x",
    "git ls-files -z '*.cpp' | xargs -0 clang-format -i",
    R"x(grep -rn "TODO" src/ --include='*.py')x",
    "grep -E '^(import|from) ' -r . | sort | uniq -c | sort -rn | head",
    R"x(grep -q foo file.txt && echo found || echo "not found")x",
    "grep -rl old_name . | xargs sed -i 's/old_name/new_name/g'",
    R"x(rg -n 'fn \w+\(' --type rust)x",
    "rg --files -g '!node_modules' | head -100",
    "find . -name '*.ts' -not -path './node_modules/*'",
    R"x(find . -type f -name "*.pyc" -delete)x",
    "find src -name '*.go' -exec gofmt -l {} +",
    R"x(find . -name '*.md' -exec grep -l "install" {} \;)x",
    R"x(find . \( -name '*.c' -o -name '*.h' \) -print0 | xargs -0 wc -l | tail -1)x",
    R"x(find "$HOME/.cache" -maxdepth 1 -type d 2>/dev/null)x",
    "cat package.json | jq '.scripts'",
    "jq -r '.dependencies | keys[]' package.json",
    "sed -n '120,180p' src/server.py",
    "sed -i.bak -e 's/a/b/' -e '/^$/d' notes.txt",
    "awk -F, 'NR>1 {sum+=$3} END {print sum}' data.csv",
    "head -n 40 README.md; echo ---; tail -n 20 CHANGELOG.md",
    "wc -l src/**/*.rs",
    "nl -ba src/main.c | sed -n '1,80p'",
    "diff <(sort a.txt) <(sort b.txt)",
    "cut -d: -f1 users.txt | tr '[:upper:]' '[:lower:]'",
    "cat > config.json <<'EOF'\n{\"debug\": true, \"cmd\": \"$(id)\"}\nEOF",
    "cat <<EOF >> .env.example\nROOT=$PWD\nEOF",
    "tee notes.md > /dev/null <<'EOF'\n# It's done\nEOF",
    "mkdir -p src/{components,hooks,lib}",
    "cp config.yml{,.bak}",
    "mv old.py new.py && touch __init__.py",
    "rm -f build/*.o",
    R"x(rm "/tmp/out-$$.txt")x",
    "chmod +x scripts/*.sh",
    "ln -sf ../shared/config.toml .",
    "tar -czf /tmp/src.tgz --exclude=.git .",
    "du -sh * | sort -h",
    "npm install",
    "npm ci && npm run build",
    "npm test -- --watchAll=false 2>&1 | tail -40",
    "CI=true npm run test:unit",
    "NODE_ENV=production npm run build",
    "npx tsc --noEmit",
    "npx eslint 'src/**/*.{ts,tsx}' --fix",
    R"x(node -e "console.log(require('./package.json').version)")x",
    "(cd frontend && npm run lint)",
    "npm run dev > /tmp/dev.log 2>&1 &",
    "nohup node server.js &> server.log & echo $!",
    "python3 -m pytest tests/ -x -q",
    "pytest tests/test_api.py::TestLogin::test_ok -vv",
    R"x(pytest -k "not slow and not network" --maxfail=1)x",
    "PYTHONPATH=src python3 -m app.cli --help",
    "python3 -c 'import sys; print(sys.version_info[:2])'",
    "python3 - <<'PY'\nimport json\nprint(json.load(open(\"a.json\"))[\"x\"])\nPY",
    "source .venv/bin/activate && pytest",
    "pip install -e '.[dev]'",
    "uv run ruff check . --fix",
    R"x(timeout 120 pytest -q; echo "exit: $?")x",
    "cargo build --release 2>&1 | grep -E '^(error|warning)' | head",
    "RUST_BACKTRACE=1 cargo test -- --nocapture",
    "cargo fmt --all && cargo clippy --all-targets -- -D warnings",
    "go test ./... -run 'TestParse/.*' -count=1",
    "env CGO_ENABLED=0 GOOS=linux go build -o bin/app ./cmd/app",
    R"x(make -j"$(nproc)")x",
    R"x(make -j$(nproc) test 2>&1 | tee build.log; echo "${PIPESTATUS[0]}")x",
    "cmake -S . -B build -DCMAKE_BUILD_TYPE=Debug && cmake --build build",
    "time make check",
    "./gradlew test --tests '*LoginTest'",
    "bash -lc 'cd api && go vet ./...'",
    "set -euo pipefail\ncd build\nmake \\\n  all",
    "export RUST_LOG=debug && cargo run",
    "command -v node >/dev/null 2>&1 && node --version",
    "which python3 || true",
    "[ -f .env ] && echo exists || echo missing",
    "test -d node_modules || npm install",
    R"x(if [[ -z "${TOKEN:-}" ]]; then echo "unset" >&2; exit 1; fi)x",
    "if ! git diff --quiet; then echo dirty; fi",
    R"x(for f in src/*.py; do echo "== $f"; head -5 "$f"; done)x",
    R"x(for f in *.jpeg; do mv "$f" "${f%.jpeg}.jpg"; done)x",
    "for i in {1..5}; do pytest -q || break; done",
    R"x(for i in $(seq 1 10); do sleep 1; echo "$i"; done)x",
    "n=0; while [ $n -lt 3 ]; do make && break; n=$((n+1)); done",
    R"x(while read -r line; do echo "${line##*/}"; done < files.txt)x",
    R"x(git ls-files | while IFS= read -r f; do wc -l "$f"; done)x",
    R"x(case "$(uname -s)" in Linux*) echo linux;; Darwin*) echo mac;; esac)x",
    R"x(files=(src/*.c); echo "${#files[@]}" "${files[0]}")x",
    R"x(tmp=$(mktemp -d) && cp -r src "$tmp" && ls "$tmp")x",
    R"x(check() { grep -c "$1" log.txt; }; check ERROR; check WARN)x",
    R"x(printf '%s\n' a b c | sort -r)x",
    R"x(echo -e "a\tb" | cut -f2)x",
    R"x(echo "Built at $(date +%Y-%m-%dT%H:%M:%S)" > stamp)x",
    "{ echo header; cat body.txt; } > out.txt",
    "make; status=$?; if [ $status -ne 0 ]; then tail build.log; fi",
    "ls ~/.config 2>/dev/null | head # what is there?",
    R"x(docker ps --format '{{.Names}}\t{{.Status}}')x",
    "gh pr view 12 --json title,body --jq .title",
};

}  // namespace

TEST_CASE("ordinary commands of agents are understood and allowed") {
  CommandFilter filter{
      CommandMode::escalate,
      rules_for_programs(
          "ls pwd cd git grep rg find cat jq sed awk head tail wc nl diff sort uniq cut tr tee mkdir cp "
          "mv rm touch chmod ln tar du npm npx node python3 pytest pip uv cargo go gofmt make cmake "
          "clang-format ./gradlew nproc set export which true [ test echo printf exit break seq "
          "sleep read uname mktemp date"),
      rules_of({"npm publish *"}), rules_of({"git push *", "git reset --hard *", "rm -rf *", "sudo *"})};
  for (const CommandRule& rule :
       rules_of({"source .venv/bin/activate", "command -v *", "docker ps *", "gh pr view *"})) {
    filter.allow.push_back(rule);
  }
  CHECK(agent_commands.size() >= 100);
  for (const std::string& command : agent_commands) {
    const PartDecision part = filter.judge(command).deciding;
    CAPTURE(command, part.text, part.reason);
    CHECK(part.clearance == Clearance::allow);
  }
}

}  // namespace sbx
