#include "results/stream.hpp"

#include <bit>
#include <typeinfo>
#include <unordered_map>
#include <unordered_set>

#include "base/error.hpp"
#include "results/reflection.hpp"

// A message is the launch's key, then a (key, bytes) pair for each shared value that is new. A key is a content hash.
namespace lanewise::results {
namespace {

using ContentKey = std::uint64_t;

Error damaged_stream() { return {ExitStatus::kFailed, "the profiled program's report stream is damaged"}; }

void put_varint(std::string& out, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7) out += static_cast<char>(value | 0x80);
  out += static_cast<char>(value);
}

std::uint64_t take_varint(std::string_view& in) {
  std::uint64_t value = 0;
  for (unsigned shift = 0; !in.empty() && shift < 64; shift += 7) {
    const auto byte = static_cast<unsigned char>(in.front());
    in.remove_prefix(1);
    value |= std::uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return value;
  }
  throw damaged_stream();
}

std::size_t take_count(std::string_view& in) {
  const std::uint64_t count = take_varint(in);
  if (count > in.size()) throw damaged_stream();
  return count;
}

std::string_view take_bytes(std::string_view& in) {
  const std::size_t count = take_count(in);
  const std::string_view bytes = in.substr(0, count);
  in.remove_prefix(count);
  return bytes;
}

struct MetricNames {
  std::vector<std::string> names;
  LANEWISE_FIELDS(names)
};

}  // namespace

class LaunchEncoder::State {
 public:
  std::string message(const Launch& launch) {
    definitions_.clear();
    std::string out;
    put_varint(out, define(launch));
    return out + definitions_;
  }

 private:
  template <class T>
  ContentKey define(const T& value) {
    std::string bytes;
    put(bytes, value);
    const std::hash<std::string_view> hash;
    const ContentKey key = (hash(bytes) ^ hash(typeid(T).name())) | 1;  // 0 stands for null
    if (sent_.insert(key).second) {
      put_varint(definitions_, key);
      put(definitions_, bytes);
    }
    return key;
  }

  ContentKey define_names(const Metrics& metrics) {
    const auto same_name = [](const Metrics::Entry& a, const Metrics::Entry& b) {
      return a.first.data() == b.first.data();
    };
    if (names_key_ == 0 || !std::ranges::equal(metrics.entries(), last_metrics_.entries(), same_name)) {
      MetricNames list;
      for (const Metrics::Entry& entry : metrics.entries()) list.names.emplace_back(entry.first);
      names_key_ = define(list);
      last_metrics_ = metrics;
    }
    return names_key_;
  }

  template <class T>
  void put(std::string& out, const T& value) {
    if constexpr (std::is_floating_point_v<T>) {
      // Round numbers end in zero bytes, which the swap makes free.
      put_varint(out, __builtin_bswap64(std::bit_cast<std::uint64_t>(double{value})));
    } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      put_varint(out, static_cast<std::uint64_t>(value));
    } else if constexpr (std::is_same_v<T, std::string>) {
      put_varint(out, value.size());
      out += value;
    } else if constexpr (std::is_same_v<T, Dim3>) {
      put(out, std::array{value.x, value.y, value.z});
    } else if constexpr (std::is_same_v<T, Metrics>) {
      put_varint(out, define_names(value));
      for (const Metrics::Entry& entry : value.entries()) put(out, entry.second);
    } else if constexpr (std::is_same_v<T, Shared<Listing>>) {
      ContentKey& key = listings_[value];
      if (key == 0 && value) key = define(*value);
      put_varint(out, key);
    } else if constexpr (kIsA<T, std::shared_ptr>) {
      put_varint(out, value ? define(*value) : 0);
    } else if constexpr (kIsA<T, std::optional>) {
      put(out, value.has_value());
      if (value) put(out, *value);
    } else if constexpr (kIsA<T, std::pair>) {
      put(out, value.first);
      put(out, value.second);
    } else if constexpr (kIsA<T, std::vector> || kIsA<T, std::map> || FixedArray<T>) {
      if constexpr (!FixedArray<T>) put_varint(out, value.size());
      for (const auto& element : value) put(out, element);
    } else {
      for_each_field(value, [&](std::string_view, const auto& field) { put(out, field); });
    }
  }

  std::string definitions_;
  std::unordered_set<ContentKey> sent_;
  std::unordered_map<Shared<Listing>, ContentKey> listings_;  // too big to hash for every launch
  Metrics last_metrics_;
  ContentKey names_key_ = 0;
};

class LaunchDecoder::State {
 public:
  Shared<Launch> message(std::string_view in) {
    const ContentKey key = take_varint(in);
    definitions_.clear();
    while (!in.empty()) {
      const ContentKey defined = take_varint(in);
      definitions_[defined] = take_bytes(in);
    }
    return resolve<Launch>(key);
  }

 private:
  template <class T>
  Shared<T> resolve(ContentKey key) {
    std::shared_ptr<const void>& known = values_[key];
    if (!known) {
      const auto definition = definitions_.find(key);
      if (definition == definitions_.end()) throw damaged_stream();
      std::string_view in = definition->second;
      auto value = std::make_shared<T>();
      take(in, *value);
      known = std::move(value);
    }
    return std::static_pointer_cast<const T>(known);
  }

  void take_metrics(std::string_view& in, Metrics& metrics) {
    const ContentKey key = take_varint(in);
    const auto [blank, is_new] = blank_metrics_.try_emplace(key);
    if (is_new)
      for (const std::string& name : resolve<MetricNames>(key)->names) blank->second.set(name, 0);
    std::vector<double> values(blank->second.entries().size());
    for (double& value : values) take(in, value);
    metrics = blank->second.with_values(values);
  }

  template <class T>
  void take(std::string_view& in, T& value) {
    if constexpr (std::is_floating_point_v<T>) {
      value = static_cast<T>(std::bit_cast<double>(__builtin_bswap64(take_varint(in))));
    } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      value = static_cast<T>(take_varint(in));
    } else if constexpr (std::is_same_v<T, std::string>) {
      value = take_bytes(in);
    } else if constexpr (std::is_same_v<T, Dim3>) {
      for (std::uint32_t* extent : {&value.x, &value.y, &value.z}) take(in, *extent);
    } else if constexpr (std::is_same_v<T, Metrics>) {
      take_metrics(in, value);
    } else if constexpr (kIsA<T, std::shared_ptr>) {
      if (const ContentKey key = take_varint(in)) value = resolve<std::remove_const_t<typename T::element_type>>(key);
    } else if constexpr (kIsA<T, std::optional>) {
      if (take_varint(in) != 0) take(in, value.emplace());
    } else if constexpr (kIsA<T, std::map>) {
      for (std::size_t count = take_count(in); count != 0; --count) {
        const std::string key(take_bytes(in));
        take(in, value[key]);
      }
    } else if constexpr (kIsA<T, std::vector> || FixedArray<T>) {
      if constexpr (!FixedArray<T>) value.resize(take_count(in));
      for (auto& element : value) take(in, element);
    } else {
      for_each_field(value, [&](std::string_view, auto& field) { take(in, field); });
    }
  }

  std::unordered_map<ContentKey, std::string_view> definitions_;  // of the present message
  std::unordered_map<ContentKey, std::shared_ptr<const void>> values_;
  std::unordered_map<ContentKey, Metrics> blank_metrics_;
};

LaunchEncoder::LaunchEncoder() : state_(std::make_unique<State>()) {}
LaunchEncoder::~LaunchEncoder() = default;
std::string LaunchEncoder::encode(const Launch& launch) { return state_->message(launch); }

LaunchDecoder::LaunchDecoder() : state_(std::make_unique<State>()) {}
LaunchDecoder::~LaunchDecoder() = default;
Shared<Launch> LaunchDecoder::decode(std::string_view message) { return state_->message(message); }

}  // namespace lanewise::results
