#include "tests/support/site.hpp"

#include <algorithm>
#include <array>
#include <sstream>

#include "tests/support/checks.hpp"
#include "tests/support/resolver.hpp"

namespace sbx::test {
namespace {

/// In the order in which the servers print them, and with a longer name before its prefix.
constexpr std::array port_names{"PORT6", "PORT", "TLS", "ECHO", "DEAD"};

constexpr const char* servers = R"py(
import hashlib, http.server, socketserver, ssl, subprocess, threading

class Web(http.server.BaseHTTPRequestHandler):
    protocol_version = 'HTTP/1.1'

    def body(self):
        if self.headers['Transfer-Encoding'] != 'chunked':
            return self.rfile.read(int(self.headers['Content-Length'] or 0))
        parts = []
        while not parts or parts[-1]:
            parts.append(self.rfile.read(int(self.rfile.readline(), 16) + 2)[:-2])
        return b''.join(parts)

    def reply(self, body, status=b'200 OK', fields=b''):
        head = b'HTTP/1.1 %s\r\n%sContent-Length: %d\r\n\r\n' % (status, fields, len(body))
        self.wfile.write(head if self.command == 'HEAD' else head + body)

    def do_GET(self):
        with open(OUTSIDE + '/requests', 'a') as log: log.write(self.requestline + '\n')
        path, _, query = self.path.partition('?')
        kind, _, rest = path[1:].partition('/')
        if kind == 'impatient': self.reply(b'too large\n', b'413 Too Large')
        body = self.body()
        if kind == '': self.reply(b'hello\n')
        elif kind == 'headers': self.reply(self.headers.as_bytes())
        elif kind == 'digest': self.reply(hashlib.sha256(body).hexdigest().encode() + b'  -\n')
        elif kind == 'redirect': self.reply(b'', b'302 Found', b'Location: %s\r\n' % query.encode())
        elif kind == 'hop': self.reply(b'hello', fields=b'Connection: X-Hop\r\nX-Hop: 1\r\nX-Kept: yes\r\n')
        elif kind == 'hints': self.wfile.write(b'HTTP/1.1 103 Early Hints\r\n\r\n'); self.reply(b'hello')
        elif kind == 'empty': self.wfile.write(b'HTTP/1.1 %s Nothing\r\n\r\n' % rest.encode())
        elif kind in ('silence', 'impatient'): self.close_connection = True
        elif kind == 'socket':
            assert 'upgrade' in self.headers['Connection'].lower() and self.headers['Upgrade'] == 'websocket'
            self.wfile.write(b'HTTP/1.1 101 Switching\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\nfirst')
            while data := self.rfile.read1(): self.wfile.write(data)
            self.close_connection = True
        elif kind == 'git':
            variables = dict(os.environ, GIT_PROJECT_ROOT=OUTSIDE, GIT_HTTP_EXPORT_ALL='1', PATH_INFO='/' + rest,
                             QUERY_STRING=query, REQUEST_METHOD=self.command, REMOTE_USER='user',
                             CONTENT_TYPE=self.headers['Content-Type'] or '')
            output = subprocess.run(['git', 'http-backend'], input=body, env=variables, stdout=subprocess.PIPE).stdout
            fields, _, content = output.partition(b'\r\n\r\n')
            self.reply(content, fields=fields + b'\r\n')
        else: self.send_file(kind, OUTSIDE + '/' + rest)

    def send_file(self, framing, path):
        if not os.path.isfile(path): return self.reply(b'', b'404 Not Found')
        data = open(path, 'rb').read()
        if framing == 'sized': return self.reply(data)
        self.close_connection = True
        if framing == 'unsized': return self.wfile.write(b'HTTP/1.1 200 OK\r\n\r\n' + data)
        self.wfile.write(b'HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n')
        for part in [data[at:at + 100003] for at in range(0, len(data), 100003)] + [b'']:
            self.wfile.write(b'%x\r\n%s\r\n' % (len(part), part))

    do_HEAD = do_POST = do_PUT = do_GET

class Echo(socketserver.BaseRequestHandler):
    def handle(self):
        while data := self.request.recv(65536): self.request.sendall(data)
        self.request.sendall(b'bye')

def serve(handler, host='127.0.0.1', secure=False):
    class Server(socketserver.ThreadingTCPServer):
        address_family = socket.AF_INET6 if ':' in host else AF_INET
        request_queue_size = 512
    try:
        server = Server((host, 0), handler)
        if secure:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(OUTSIDE + '/certificate', OUTSIDE + '/key')
            server.socket = context.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
    except OSError:
        return 0
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server.server_address[1]

open(OUTSIDE + '/requests', 'w').close()
dead = socket.socket(); dead.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1); dead.bind(('127.0.0.1', 0))
print(serve(Web, '::1'), serve(Web), serve(Web, secure=True), serve(Echo), dead.getsockname()[1])
hold()
)py";

constexpr const char* client_helpers = R"py(
PORT6, PORT, TLS, ECHO, DEAD = (int(os.environ[name]) for name in ('PORT6', 'PORT', 'TLS', 'ECHO', 'DEAD'))

def proxy(data=b''):
    s = socket.socket(); s.connect(('127.0.0.1', 1018)); s.sendall(data)
    return s

def until(s, end):
    data = b''
    while not data.endswith(end) and (more := s.recv(1)): data += more
    return data

def rest(s):
    return b''.join(iter(lambda: s.recv(65536), b''))

def is_closed(s):
    try: return s.recv(1) == b''
    except ConnectionResetError: return True

def status(s):
    "Takes a response's header."
    return int(until(s, b'\r\n\r\n').split()[1])

def get(host, port=PORT, fields=b'', path=b'/'):
    return b'GET http://%s:%d%s HTTP/1.1\r\n%s\r\n' % (host, port, path, fields)

def connect(host, port):
    return b'CONNECT %s:%d HTTP/1.1\r\n\r\n' % (host, port)

def socks(host, port, command=1):
    "The connection, and the code of the reply."
    s = proxy(bytes([5, 1, 0, 5, command, 0, 3, len(host)]) + host + struct.pack('>H', port))
    return s, s.recv(12, socket.MSG_WAITALL)[3]

def by_connect(host, port):
    s = proxy(connect(host, port))
    if status(s) != 200: raise OSError(errno.EACCES, '')
    return s

def by_socks(host, port):
    s, code = socks(host, port)
    if code != 0: raise OSError(errno.EACCES, '')
    return s

def by_name(host, port):
    return socket.create_connection((host, port))

def echoes(s):
    s.sendall(b'x')
    return s.recv(1) == b'x'
)py";

}  // namespace

Site::Site(Sandbox& box) : box_(box), servers_(box.start_bare("exec " + act(servers) + " 2> /dev/null")) {
  std::istringstream ports(servers_.read_line());
  for (const char* name : port_names) ports >> box.environment[name];
  REQUIRE(ports);
}

std::string Site::fill(std::string text) const {
  for (const std::string name : port_names) {
    for (auto at = text.find("$" + name); at != std::string::npos; at = text.find("$" + name))
      text.replace(at, name.size() + 1, box_.environment.at(name));
  }
  return text;
}

Words Site::policy(const std::string& members) const {
  return box_.policy(R"({"network": {"hosts": {"app.test": "127.0.0.1", "a.app.test": "127.0.0.1",
      "b.a.app.test": "127.0.0.1", "myapp.test": "127.0.0.1", "other.test": "127.0.0.1", "six.test": "::1"}, )" +
                     fill(members) + "}}");
}

std::size_t Site::requests() const {
  return static_cast<std::size_t>(std::ranges::count(read_file(box_.outside + "/requests"), '\n'));
}

std::string client(const std::string& python) { return act(client_helpers + python); }

bool has_programs(Sandbox& box, const Words& programs) {
  return std::ranges::all_of(programs, [&](const std::string& program) {
    const bool found = box.bare("command -v " + program).status == 0;
    if (!found) skip(program + " is not installed");
    return found;
  });
}

bool may_look_up_names() {
  if (!has_own_resolver()) skip("only root can give the tests a resolver of their own");
  return has_own_resolver();
}

namespace {

/// A failure's report is of no use if the helpers fill it.
std::string ending_of(const std::string& text) {
  return text.substr(text.size() - std::min<std::size_t>(text.size(), 300));
}

}  // namespace

void check_prints(Sandbox& box, const std::string& text, const std::string& expected, const Words& options) {
  const Finished ran = box.run(text, options);
  CAPTURE(ending_of(text), ran.err);
  CHECK(ran.out == expected);
  CHECK(ran.status == 0);
  check_unreported(ran);
}

Json check_unreached(Sandbox& box, const std::string& text, const std::string& target, const Words& options) {
  const Finished ran = box.run(text, options);
  CAPTURE(ending_of(text), ran.out, ran.err);
  CHECK((ran.status != 0 || ran.out == "EACCES\n"));
  CHECK(ran.verdict() == "denied");
  REQUIRE(ran.refusals() == Words{"connect " + target});
  return ran.result["violations"][0];
}

}  // namespace sbx::test
