#include "load/wrapper.hpp"

#include <algorithm>
#include <filesystem>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/scan.hpp"
#include "base/wording.hpp"
#include "load/declarations.hpp"

namespace lanewise::load {
namespace {

using Text = std::string_view;

// The compiler knows a function's types better than its text does: they may be aliases, or depend on a template.
constexpr Text kFunctionSupport = R"(#include <tuple>
namespace lanewise {
template <class T> using Plain = typename std::decay<T>::type;
template <class T> struct Passed {
  using Type = Plain<T>*;
  static __device__ T at(Type values, int i) { return static_cast<T>(values[i]); }
};
template <class T> struct Passed<T*> {
  using Type = T*;
  static __device__ T* at(T* pointer, int) { return pointer; }
};
template <class R, class... A> struct Parts {
  using Result = Plain<R>;
  template <int n> using Parameter = Passed<typename std::tuple_element<n, std::tuple<A...>>::type>;
};
template <class R, class... A> Parts<R, A...> parts(R (*)(A...));
template <class... A> struct Overload { template <class R> static Parts<R, A...> parts(R (*)(A...)); };
template <class R, class Call> __device__ void keep(R* results, int i, Call call) { results[i] = call(); }
template <class Call> __device__ void keep(void*, int, Call call) { call(); }
}
)";

constexpr Text kIndex = "  const int i_ = blockIdx.x * blockDim.x + threadIdx.x;\n";

// "ns::scale<float>(float*)" gives "scale".
std::string bare_name(Text code) {
  code = code.substr(0, code.find_first_of("<("));
  while (scan::skip_past(code, "::")) {
  }
  return std::string(scan::trimmed(code));
}

std::string unused_name(std::string name, const std::vector<std::string>& taken) {
  while (std::find(taken.begin(), taken.end(), name) != taken.end()) name += '_';
  return name;
}

std::vector<Declaration> function_parameters(const std::string& function, const std::string& source) {
  std::vector<FunctionDeclaration> candidates = declared_functions(without_comments(read_file(source)), "__device__");
  const std::optional<std::vector<Declaration>> stated = signature_parameters(function);
  std::erase_if(candidates, [&](const FunctionDeclaration& candidate) {
    return candidate.name != bare_name(function) || (stated && candidate.parameters.size() != stated->size());
  });
  if (!candidates.empty()) return candidates.back().parameters;
  if (stated) return *stated;
  throw bad_input(
      "{} declares no __device__ function named {}; for one from a header, give its parameter types: '{}(float, int)'",
      source, bare_name(function), function);
}

void wrap_function(const std::string& function, const std::string& source, Wrapper& wrapper) {
  const std::string kernel = unused_name(bare_name(function) + "_kernel", wrapper.kernels);
  const bool has_types = function.ends_with(')');
  const std::string callee = function.substr(0, has_types ? function.find('(') : function.size());
  const std::string types = has_types ? function.substr(callee.size() + 1, function.size() - callee.size() - 2) : "";
  std::vector<std::string> names, parameters, arguments;
  for (const Declaration& declared : function_parameters(function, source)) {
    const std::string passed = fmt::format("{}_types::Parameter<{}>", kernel, names.size());
    names.push_back(declared.name.empty() ? fmt::format("arg{}", names.size()) : declared.name);
    parameters.push_back(fmt::format("{}::Type {}", passed, names.back()));
    arguments.push_back(fmt::format("{}::at({}, i_)", passed, names.back()));
  }
  const std::string result = unused_name("result", names);
  parameters.push_back(fmt::format("{}_types::Result* {}", kernel, result));
  wrapper.text += fmt::format("using {}_types = decltype(lanewise::{}parts(&{}));\n", kernel,
                              has_types ? fmt::format("Overload<{}>::", types) : "", callee);
  wrapper.text += fmt::format("__global__ void {}({}) {{\n{}  lanewise::keep({}, i_, [&] {{ return {}({}); }});\n}}\n",
                              kernel, joined(parameters, ", "), kIndex, result, callee, joined(arguments, ", "));
  wrapper.kernels.push_back(kernel);
}

// Makes each variable an element of an array of its name, and lists those names.
std::string index_variables(Text expression, std::vector<std::string>& variables) {
  constexpr Text kKeywords =
      "float double int unsigned signed long short char bool half __half size_t true false "
      "sizeof static_cast const INFINITY NAN threadIdx blockIdx blockDim gridDim";
  std::string indexed;
  while (indexed += scan::take_while(expression, [](char c) { return !scan::is_word(c); }), !expression.empty()) {
    const bool is_member = indexed.ends_with('.') || indexed.ends_with("::");
    const Text word = scan::take_while(expression, scan::is_word), after = scan::trimmed(expression);
    indexed += word;
    if (is_member || scan::is_digit(word.front()) || after.starts_with('(') || after.starts_with("::") ||
        scan::is_one_of(word, kKeywords) || word.starts_with("M_") || word.ends_with("_t"))
      continue;
    indexed += "[i_]";
    if (std::find(variables.begin(), variables.end(), word) == variables.end()) variables.emplace_back(word);
  }
  return indexed;
}

void wrap_expression(const std::string& expression, const std::string& type, Wrapper& wrapper) {
  std::vector<std::string> variables;
  const std::string indexed = index_variables(expression, variables);
  if (variables.empty())
    throw bad_input("the expression '{}' has no variables, so it compiles to a constant", expression);
  const std::string kernel =
      wrapper.kernels.empty() ? "expression" : fmt::format("expression{}", wrapper.kernels.size() + 1);
  const std::string result = unused_name("result", variables);
  std::string parameters;
  for (const std::string& variable : variables) parameters += fmt::format("const {}* {}, ", type, variable);
  wrapper.text += fmt::format("__global__ void {}({}{}* {}) {{\n{}  {}[i_] = {};\n}}\n", kernel, parameters, type,
                              result, kIndex, result, indexed);
  wrapper.kernels.push_back(kernel);
}

void instantiate(const std::string& kernel, Wrapper& wrapper) {
  if (kernel.ends_with(')'))
    wrapper.text += fmt::format("template __global__ void {};\n", kernel);
  else
    wrapper.text += fmt::format("void* lanewise_instance{} = (void*)&{};\n", wrapper.kernels.size(), kernel);
  wrapper.kernels.push_back(bare_name(kernel));
}

}  // namespace

Wrapper write_wrapper(const std::string& source, const Wrapping& wrapping) {
  if (source.empty() && !(wrapping.functions.empty() && wrapping.instantiations.empty()))
    throw bad_input("--function and --instantiate need the source file that defines the code");
  Wrapper wrapper;
  if (scan::contains(wrapping.type, "half")) wrapper.text += "#include <cuda_fp16.h>\n";
  if (scan::contains(wrapping.type, "bfloat")) wrapper.text += "#include <cuda_bf16.h>\n";
  if (wrapping.type.ends_with("_t")) wrapper.text += "#include <stdint.h>\n";
  if (!source.empty()) {
    const std::string path = std::filesystem::absolute(source);
    wrapper.text +=
        scan::contains(path, "\"") ? fmt::format("#include <{}>\n", path) : fmt::format("#include \"{}\"\n", path);
  }
  const auto lines = std::count(wrapper.text.begin(), wrapper.text.end(), '\n');
  wrapper.text += fmt::format("#line {} \"{}\"\n", lines + 2, kWrapperFile);
  if (!wrapping.functions.empty()) wrapper.text += kFunctionSupport;
  for (const std::string& expression : wrapping.expressions) wrap_expression(expression, wrapping.type, wrapper);
  for (const std::string& function : wrapping.functions) wrap_function(function, source, wrapper);
  for (const std::string& kernel : wrapping.instantiations) instantiate(kernel, wrapper);
  return wrapper;
}

}  // namespace lanewise::load
