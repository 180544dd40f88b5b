#include <nlohmann/json.hpp>
#include <set>

#include "base/error.hpp"
#include "results/grouping.hpp"
#include "results/json.hpp"
#include "results/reflection.hpp"

namespace lanewise::results {
namespace {

using Json = nlohmann::ordered_json;

class JsonReader {
 public:
  explicit JsonReader(const Json& root) : root_(root) {}

  template <class T>
  void read(const Json& json, T& value) {
    if constexpr (std::is_floating_point_v<T>) {
      value = static_cast<T>(json.is_string() ? std::stod(json.get<std::string>()) : json.get<double>());
    } else if constexpr (std::is_integral_v<T> || std::is_same_v<T, std::string>) {
      json.get_to(value);
    } else if constexpr (std::is_enum_v<T>) {
      value = enumerator<T>(json.get<std::string>());
    } else if constexpr (std::is_same_v<T, Dim3>) {
      value = {json.at(0).get<std::uint32_t>(), json.at(1).get<std::uint32_t>(), json.at(2).get<std::uint32_t>()};
    } else if constexpr (std::is_same_v<T, Metrics>) {
      for (const auto& [name, member] : json.get_ref<const Json::object_t&>()) value.set(name, parsed<double>(member));
    } else if constexpr (kIsA<T, std::map>) {
      for (const auto& [name, member] : json.get_ref<const Json::object_t&>()) read(member, value[name]);
    } else if constexpr (kIsA<T, std::optional>) {
      if (!json.is_null()) read(json, value.emplace());
    } else if constexpr (kIsA<T, std::shared_ptr>) {
      value = shared<std::remove_const_t<typename T::element_type>>(json);
    } else if constexpr (kIsA<T, std::vector> || FixedArray<T>) {
      if constexpr (!FixedArray<T>) value.resize(json.get_ref<const Json::array_t&>().size());
      for (std::size_t index = 0; index < value.size(); ++index) read(json.at(index), value[index]);
    } else {
      const auto& members = json.get_ref<const Json::object_t&>();
      for_each_field(value, [&](std::string_view name, auto& field) {
        if (const Json* member = find(members, name)) read(*member, field);
      });
    }
  }

 private:
  static const Json* find(const Json::object_t& members, std::string_view name) {
    for (const auto& [key, member] : members)
      if (key == name) return &member;
    return nullptr;
  }

  template <class T>
  T parsed(const Json& json) {
    T value{};
    read(json, value);
    return value;
  }

  template <class Enum>
  static Enum enumerator(const std::string& name) {
    for (int index = 0; !name_of(static_cast<Enum>(index)).empty(); ++index)
      if (name_of(static_cast<Enum>(index)) == name) return static_cast<Enum>(index);
    throw std::invalid_argument("unknown value \"" + name + '"');
  }

  template <class T>
  Shared<T> shared(const Json& json) {
    if constexpr (Tabled<T>) {
      const auto index = json.get<std::size_t>();
      std::shared_ptr<const void>& row = rows_[{T::kTable, index}];
      if (!row) row = std::make_shared<const T>(parsed<T>(root_.at(std::string(T::kTable)).at(index)));
      return std::static_pointer_cast<const T>(row);
    } else {
      return std::make_shared<const T>(parsed<T>(json));
    }
  }

  const Json& root_;
  std::map<std::pair<std::string_view, std::size_t>, std::shared_ptr<const void>> rows_;
};

// The writers follow indices without checking them.
void check_indices(const Report& report) {
  const auto require = [](bool holds) {
    if (!holds) throw std::invalid_argument("an index in it points outside its list");
  };
  std::set<const Listing*> checked;
  const auto check = [&](const Shared<Listing>& listing, const std::vector<Finding>& findings) {
    if (!listing) return;
    if (checked.insert(listing.get()).second)
      for (const ListedInstruction& listed : listing->instructions)
        require(listed.line == 0 || listed.source < listing->sources.size());
    for (const Finding& finding : findings)
      for (const std::uint32_t index : finding.instructions) require(index < listing->instructions.size());
  };
  for (const Shared<Launch>& launch : all_launches(report)) check(launch->listing, launch->findings);
  for (const Kernel& kernel : report.kernels) check(kernel.listing, kernel.findings);
}

}  // namespace

Report read_json(std::string_view text, const std::string& name) {
  Report report;
  try {
    const Json root = Json::parse(text);
    if (!root.contains("format_version")) throw std::invalid_argument("it has no format_version");
    if (const int version = root.at("format_version").get<int>(); version > kFormatVersion)
      throw std::invalid_argument(fmt::format("its format version is {}, which needs a newer lanewise", version));
    if (root.value("command", "") == "diff") throw std::invalid_argument("it is itself the output of a diff");
    JsonReader(root).read(root, report);
    check_indices(report);
  } catch (const std::exception& error) {
    throw bad_input("{} cannot be read as a lanewise report: {}", name, error.what());
  }
  return report;
}

}  // namespace lanewise::results
