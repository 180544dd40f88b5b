#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "results/report.hpp"

namespace lanewise::python {

namespace nb = nanobind;

// A launch with all that a report of it needs.
struct ReportedLaunch : results::Launch {
  results::Provenance provenance;
};

void bind_report(nb::module_& module);
void bind_device(nb::module_& module);

}  // namespace lanewise::python

namespace nanobind::detail {

template <>
struct type_caster<lanewise::Dim3> {
  NB_TYPE_CASTER(lanewise::Dim3, const_name("tuple[int, int, int]"))

  bool from_python(handle source, std::uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    std::array<std::uint32_t, 3> extent{};
    if (!try_cast(source, extent)) return false;
    value = {extent[0], extent[1], extent[2]};
    return true;
  }

  static handle from_cpp(lanewise::Dim3 extent, rv_policy /*policy*/, cleanup_list* /*cleanup*/) noexcept {
    return make_tuple(extent.x, extent.y, extent.z).release();
  }
};

}  // namespace nanobind::detail
