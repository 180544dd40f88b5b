#include "session/analyze/subject.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/batches.hpp"
#include "base/error.hpp"
#include "base/parallel.hpp"
#include "base/scan.hpp"
#include "base/wording.hpp"
#include "isa/sass/generation.hpp"
#include "isa/sass/listing.hpp"
#include "load/binary.hpp"
#include "load/declarations.hpp"
#include "load/listing_module.hpp"
#include "session/analyze/compile_commands.hpp"

namespace lanewise::session {
namespace {

constexpr int kDefaultSm = 90;
constexpr int kOldestCompiledSm = 75;

bool is_header(std::string_view path) {
  return path.ends_with(".cuh") || path.ends_with(".h") || path.ends_with(".hpp");
}

bool is_device_function(const sass::Code& code) {
  const auto has = [&](std::string_view mnemonic) {
    return std::ranges::any_of(code.instructions, [mnemonic](const sass::Instruction& instruction) {
      return instruction.mnemonic == mnemonic;
    });
  };
  return !has("EXIT") && has("RET");
}

std::string line_numbers(const std::vector<sass::ListedLine>& lines) {
  std::vector<std::string> ranges;
  for (std::size_t first = 0, last = 0; first < lines.size(); first = ++last) {
    while (last + 1 < lines.size() && lines[last + 1].number <= lines[last].number + 1) ++last;
    ranges.push_back(std::to_string(lines[first].number));
    if (lines[last].number > lines[first].number) ranges.back() += fmt::format("-{}", lines[last].number);
  }
  return (lines.size() == 1 ? "line " : "lines ") + joined(ranges, ", ");
}

class SubjectFinder {
 public:
  SubjectFinder(const std::string& file, const AnalyzeOptions& options) : file_(file), options_(options) {
    if (options.gpu) chosen_gpu_ = std::make_shared<const gpu::Gpu>(gpu::find(*options.gpu));
    if (chosen_gpu_ && chosen_gpu_->vendor != gpu::Vendor::kNvidia)
      throw bad_input("{} is not code for the AMD card {}", name(), chosen_gpu_->name);
    if (options.arch.empty() || options.arch == "all") return;
    chosen_sm_ = sass::parse_sm_version(options.arch);
    if (!chosen_sm_) throw bad_input("--arch takes an architecture such as sm_90, or all; not '{}'", options.arch);
  }

  Subjects find(const FileContents* contents) {
    if (contents == nullptr || load::is_source(file_) || is_header(file_)) {
      compile();
    } else if (!options_.wrapping.empty()) {
      throw bad_input("--function, --instantiate and --expr need a source file, which {} is not", name());
    } else if (load::is_binary(contents->bytes()) || is_ptx(contents->text())) {
      read_binary(contents->bytes());
    } else {
      read_listing(contents->text());
    }
    return std::move(found_);
  }

 private:
  std::string name() const { return file_ == "-" ? "standard input" : file_; }
  int wanted_sm() const { return chosen_sm_.value_or(chosen_gpu_ ? chosen_gpu_->sm_version : kDefaultSm); }

  // Where PTX and its machine code are shown together, the machine code is what was asked about.
  static bool is_ptx(std::string_view text) {
    constexpr std::size_t kShortestKernel = 3;
    return load::ptx_target(text) && std::ranges::none_of(sass::read_listing(text).functions, [](const auto& function) {
             return function.code.instructions.size() >= kShortestKernel;
           });
  }

  std::shared_ptr<const gpu::Gpu> card_for(int sm_version) {
    if (chosen_gpu_) return chosen_gpu_;
    std::shared_ptr<const gpu::Gpu>& card = default_gpus_[sm_version];
    if (!card) card = std::make_shared<const gpu::Gpu>(gpu::find(gpu::default_name(sm_version)));
    return card;
  }

  void add(const std::shared_ptr<const load::Module>& module, Subject subject, const KernelFilter& also = {}) {
    subject.file = file_;
    subject.module = module;
    for (const load::Kernel& kernel : module->kernels) {
      if ((options_.filter && !options_.filter(kernel.name)) || (also && !also(kernel.name))) continue;
      Subject& added = found_.kernels.emplace_back(subject);
      added.kernel = &kernel;
      added.gpu = card_for(module->sm_version);
      if (chosen_gpu_ && chosen_gpu_->sm_version / 10 != module->sm_version / 10)
        added.notes.push_back(
            fmt::format("The code is for {}. It is costed on {} (sm_{}), whose own code would differ.", added.arch,
                        chosen_gpu_->name, chosen_gpu_->sm_version));
    }
  }

  void compile() {
    load::BuildOptions build = options_.build;
    if (!options_.compile_commands.empty()) add_project_flags(options_.compile_commands, file_, build);
    const int sm_version = chosen_sm_.value_or(std::max(wanted_sm(), kOldestCompiledSm));
    const bool is_wrapped = !options_.wrapping.empty();
    const load::Wrapper wrapper = is_wrapped ? load::write_wrapper(file_, options_.wrapping) : load::Wrapper{};
    const auto module = load::read_cubin(is_wrapped ? load::compile_kernel_text(wrapper.text, sm_version, build)
                                                    : load::compile_kernels(file_, sm_version, build));
    if (module->kernels.empty())
      throw bad_input(
          "{} has no kernel; use --function NAME for a __device__ function, or --instantiate 'NAME<TYPE>' for a "
          "template",
          name());
    Subject subject{.arch = fmt::format("sm_{}", module->sm_version), .generated = is_wrapped};
    subject.surroundings = std::make_shared<const std::string>(is_wrapped ? wrapper.text : read_file(file_));
    std::vector<std::string> order = wrapper.kernels;
    if (!is_wrapped)
      for (const load::FunctionDeclaration& declared :
           load::declared_functions(load::without_comments(*subject.surroundings), "__global__"))
        order.push_back(declared.name);
    const auto place = [&order](const std::string& kernel) {
      return std::ranges::find(order, function_name(kernel)) - order.begin();
    };
    add(module, std::move(subject),
        [&](const std::string& kernel) { return !is_wrapped || place(kernel) < std::ssize(order); });
    // A cubin holds its kernels roughly last first.
    std::ranges::reverse(found_.kernels);
    std::ranges::stable_sort(found_.kernels, {}, [&](const Subject& found) { return place(found.kernel->name); });
  }

  // The images for the wanted architecture or, where it is only the default and has none, the newest.
  std::vector<const load::Image*> choose_images(const std::vector<load::FatBinary>& binaries) const {
    std::vector<const load::Image*> images, all;
    for (const load::FatBinary& binary : binaries) {
      const auto is_cubin = [](const load::Image& image) { return image.kind == load::Image::Kind::kCubin; };
      const bool has_cubin = std::any_of(binary.images.begin(), binary.images.end(), is_cubin);
      for (const load::Image& image : binary.images)
        if (is_cubin(image) || !has_cubin) all.push_back(&image);
      if (const load::Image* image = binary.image_for(wanted_sm())) images.push_back(image);
    }
    if (options_.arch == "all") return all;
    if (!images.empty()) return images;
    std::set<int> versions;
    for (const load::Image* image : all) versions.insert(image->sm_version);
    if (chosen_sm_) {
      std::vector<std::string> names;
      names.reserve(versions.size());
      for (const int version : versions) names.push_back(fmt::format("sm_{}", version));
      throw bad_input("{} has no code for {}, only for {}", name(), options_.arch, listed(names));
    }
    std::erase_if(all, [&](const load::Image* image) { return image->sm_version != *versions.rbegin(); });
    return all;
  }

  void read_binary(std::span<const std::byte> bytes) {
    const std::vector<load::FatBinary> binaries = load::find_device_code(bytes);
    const std::vector<const load::Image*> images = choose_images(binaries);
    std::vector<std::shared_ptr<const load::Module>> modules(images.size());
    std::vector<std::size_t> kernel_counts(images.size());
    run_jobs(images.size(), [&](std::size_t index) {
      auto module = load::load_image(*images[index], std::max(wanted_sm(), images[index]->sm_version));
      kernel_counts[index] = module->kernels.size();
      const auto is_wanted = [this](const load::Kernel& kernel) {
        return !options_.filter || options_.filter(kernel.name);
      };
      if (std::any_of(module->kernels.begin(), module->kernels.end(), is_wanted)) modules[index] = std::move(module);
    });
    if (std::count(kernel_counts.begin(), kernel_counts.end(), 0) == std::ssize(images))
      throw bad_input("{} holds no CUDA kernel", name());
    for (std::size_t index = 0; index < images.size(); ++index) {
      if (!modules[index]) continue;
      const bool is_cubin = images[index]->kind == load::Image::Kind::kCubin;
      add(modules[index],
          {.arch = is_cubin ? images[index]->architecture() : fmt::format("sm_{}", modules[index]->sm_version)});
    }
  }

  [[noreturn]] void refuse_text(std::string_view text, const sass::Listing& listing) const {
    if (!listing.unreadable.empty())
      throw bad_input("{} has no instruction that can be read; line {} is `{}`", name(),
                      listing.unreadable.front().number, listing.unreadable.front().text);
    if (scan::contains(text, {"\0", 1})) throw bad_input("{} is neither a CUDA binary nor UTF-8 text", name());
    if (scan::contains(text, "__global__") || scan::contains(text, "__device__"))
      throw bad_input("{} holds no disassembly; to have its source compiled, save that alone as a .cu file", name());
    throw bad_input("{} holds no GPU code: no source, PTX, binary or disassembly", name());
  }

  void read_listing(std::string_view text) {
    const std::string arch = chosen_sm_ ? fmt::format("sm_{}", *chosen_sm_) : "";
    sass::Listing listing = sass::read_listing(text, arch, chosen_gpu_ ? chosen_gpu_->sm_version : 0);
    if (listing.functions.empty()) refuse_text(text, listing);
    if (!listing.unreadable.empty())
      found_.notes.push_back(
          fmt::format("Not counted, since they look like instructions but cannot be read: {} of {} (`{}`).",
                      line_numbers(listing.unreadable), name(), listing.unreadable.front().text));
    if (!listing.left_out.empty())
      found_.notes.push_back(fmt::format("Not counted, since they are quoted in the discussion: {} of {}.",
                                         line_numbers(listing.left_out), name()));
    const auto surroundings = scan::contains(text, "__global__") ? std::make_shared<const std::string>(text) : nullptr;
    std::vector<std::shared_ptr<const load::Module>> modules(listing.functions.size());
    run_batches(modules.size(), [&](std::size_t index) {
      sass::ListedFunction& function = listing.functions[index];
      modules[index] = load::listing_module(
          {.name = function.name, .registers = function.registers, .code = std::move(function.code)});
    });
    for (std::size_t index = 0; index < modules.size(); ++index) {
      const sass::ListedFunction& function = listing.functions[index];
      Subject subject{.arch = function.architecture, .from_listing = true, .surroundings = surroundings};
      if (is_device_function(*modules[index]->code(modules[index]->kernels.front())))
        subject.cannot_run = "It is a __device__ function, not a kernel.";
      else if (!function.whole)
        subject.cannot_run = "The listing is a fragment, or has lines cut out.";
      if (function.inferred)
        subject.notes.push_back(
            fmt::format("The listing names no architecture. {} ({}) is {}; --arch sets it.", function.architecture,
                        sass::generation(modules[index]->sm_version).name,
                        function.evidence.empty() ? "assumed" : fmt::format("inferred from `{}`", function.evidence)));
      add(modules[index], std::move(subject));
    }
  }

  const std::string& file_;
  const AnalyzeOptions& options_;
  std::optional<int> chosen_sm_;
  std::shared_ptr<const gpu::Gpu> chosen_gpu_;
  std::map<int, std::shared_ptr<const gpu::Gpu>> default_gpus_;
  Subjects found_;
};

}  // namespace

Subjects find_subjects(const std::string& file, const FileContents* contents, const AnalyzeOptions& options) {
  return SubjectFinder(file, options).find(contents);
}

Subjects find_subjects(const std::string& file, const AnalyzeOptions& options) {
  if (file.empty()) return find_subjects(file, nullptr, options);
  const FileContents contents(file);
  return find_subjects(file, &contents, options);
}

}  // namespace lanewise::session
