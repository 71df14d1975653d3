#include <string_view>

#include "platform/darwin/seatbelt_run.hpp"
#include "platform/supervisor/first_process.hpp"
#include "platform/supervisor/serve_daemon.hpp"
#include "policy/text.hpp"

int main(int count, char** words) {
  if (count != 4 || words[1] != std::string_view(sbx::resume_option))
    return sbx::serve_daemon(sbx::prepare_seatbelt);
  sbx::FirstProcess::resume(
      {sbx::parse_number<int>(words[2]).value_or(-1), sbx::parse_number<int>(words[3]).value_or(-1)});
}
