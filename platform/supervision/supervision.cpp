#include "platform/supervision/supervision.hpp"

#include "platform/supervision/positional_json.hpp"

namespace sbx {

std::string order_line(const Order& order) { return positional::line_of(order); }
std::string report_line(const Report& report) { return positional::line_of(report); }
std::string handover_label(const Handover& handover) { return positional::line_of(handover); }

Order parse_order(std::string_view line) { return positional::parse<Order>(line); }
Report parse_report(std::string_view line) { return positional::parse<Report>(line); }
Handover parse_handover(std::string_view label) { return positional::parse<Handover>(label); }

}  // namespace sbx
