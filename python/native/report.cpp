#include <fmt/core.h>

#include <utility>

#include "base/kernel_name.hpp"
#include "base/wording.hpp"
#include "bindings.hpp"
#include "report/write.hpp"
#include "results/reflection.hpp"

namespace lanewise::python {
namespace {

template <class T>
concept Record = requires {
  T::kFieldNames;
};

// A field as Python sees it.
template <class T>
decltype(auto) shown(const T& field) {
  if constexpr (std::is_enum_v<T>) {
    return name_of(field);
  } else if constexpr (std::is_same_v<T, results::Metrics>) {
    return std::map<std::string_view, double>(field.entries().begin(), field.entries().end());
  } else if constexpr (results::kIsA<T, std::shared_ptr>) {
    return field ? std::optional(field) : std::nullopt;
  } else {
    return field;
  }
}

template <class T>
void bind_records_in(nb::module_& module);

// The report's structs list their fields, so Python has each one that JSON has.
template <Record T>
nb::class_<T> bind_record(nb::module_& module, const std::string& name) {
  nb::class_<T> type(module, name.c_str());
  constexpr std::size_t kCount = std::tuple_size_v<decltype(std::declval<T>().fields())>;
  static constexpr auto kNames = results::split_field_names<kCount>(T::kFieldNames);
  const auto bind_field = [&]<std::size_t kIndex>(std::integral_constant<std::size_t, kIndex>) {
    bind_records_in<std::remove_cvref_t<decltype(std::get<kIndex>(std::declval<T>().fields()))>>(module);
    type.def_prop_ro(std::string(kNames[kIndex]).c_str(),
                     [](const T& record) -> decltype(auto) { return shown(std::get<kIndex>(record.fields())); });
  };
  [&]<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
    (bind_field(std::integral_constant<std::size_t, kIndex>{}), ...);
  }
  (std::make_index_sequence<kCount>{});
  return type;
}

std::string fields_text(nb::handle record, const std::string& name, std::string_view field_names) {
  std::vector<std::string> parts;
  for (const nb::handle field :
       nb::str(field_names.data(), field_names.size()).attr("replace")(",", " ").attr("split")())
    parts.push_back(fmt::format("{}={}", nb::str(field).c_str(), nb::repr(record.attr(field)).c_str()));
  return fmt::format("{}({})", name, joined(parts, ", "));
}

template <class T>
void bind_records_in(nb::module_& module) {
  if constexpr (Record<T>) {
    if (nb::type<T>().is_valid()) return;
    const std::string qualified = demangled(std::string("_Z") + typeid(T).name());
    const std::string name = qualified.substr(qualified.rfind(':') + 1);
    bind_record<T>(module, name).def("__repr__", [name](nb::handle self) {
      return fields_text(self, name, T::kFieldNames);
    });
  } else if constexpr (results::kIsA<T, std::shared_ptr>) {
    bind_records_in<std::remove_const_t<typename T::element_type>>(module);
  } else if constexpr (results::kIsA<T, std::map>) {
    bind_records_in<typename T::mapped_type>(module);
  } else if constexpr (requires { typename T::value_type; }) {
    bind_records_in<typename T::value_type>(module);
  }
}

std::string rendered(const ReportedLaunch& launch, report::Format format,
                     report::Detail detail = report::Detail::kSummary) {
  const results::Report whole{.command = "profile",
                              .inputs = {function_name(launch.kernel)},
                              .provenance = launch.provenance,
                              .launches = {std::make_shared<const results::Launch>(launch)}};
  return report::render(whole, {.format = format, .detail = detail});
}

// A frame keeps the page's styles and script apart from the notebook's.
std::string notebook_html(const ReportedLaunch& launch) {
  const nb::object page = nb::module_::import_("html").attr("escape")(rendered(launch, report::Format::kHtml));
  return fmt::format(
      R"(<iframe sandbox="allow-scripts" style="width:100%;height:720px;border:0" srcdoc="{}"></iframe>)",
      nb::cast<std::string_view>(page));
}

std::optional<double> sectors_per_request(const results::Figures& figures) {
  if (figures.global_requests == 0) return std::nullopt;
  return static_cast<double>(figures.global_sectors) / static_cast<double>(figures.global_requests);
}

}  // namespace

void bind_report(nb::module_& module) {
  using report::Format;
  constexpr const char* kSectorsDoc = "The 32-byte sectors that a warp's global access touches, on average.";
  bind_records_in<results::Figures>(module);
  nb::borrow<nb::class_<results::Figures>>(nb::type<results::Figures>())
      .def_prop_ro("sectors_per_request", sectors_per_request, kSectorsDoc);

  bind_record<ReportedLaunch>(module, "Launch")
      .def_prop_ro(
          "nanoseconds", [](const ReportedLaunch& launch) { return launch.nanoseconds(); }, "Its predicted duration.")
      .def_prop_ro(
          "sectors_per_request", [](const ReportedLaunch& launch) { return sectors_per_request(launch.totals); },
          kSectorsDoc)
      .def_prop_ro(
          "lines",
          [](const ReportedLaunch& launch) {
            return launch.breakdown ? launch.breakdown->lines : std::vector<results::LineFigures>();
          },
          "What each source line did.")
      .def(
          "text",
          [](const ReportedLaunch& launch, bool lines) {
            return rendered(launch, Format::kText, lines ? report::Detail::kLines : report::Detail::kSummary);
          },
          nb::kw_only(), nb::arg("lines") = false)
      .def(
          "json", [](const ReportedLaunch& launch) { return rendered(launch, Format::kJson); },
          "A report that `lanewise diff` reads.")
      .def("html", [](const ReportedLaunch& launch) { return rendered(launch, Format::kHtml); })
      .def("__str__", [](const ReportedLaunch& launch) { return rendered(launch, Format::kText); })
      .def("__repr__",
           [](const ReportedLaunch& launch) {
             return fmt::format("<Launch of {}, {}>", function_name(launch.kernel),
                                duration_text(launch.nanoseconds()));
           })
      .def("_repr_html_", notebook_html);
}

}  // namespace lanewise::python
