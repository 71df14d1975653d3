#include "platform/linux/warden/warden.hpp"

int main() { return sbx::serve_daemon(sbx::prepare_warden); }
