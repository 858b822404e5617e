#include "pgwhatif/scenario.hpp"

#include <pybind11/stl.h>

#include "module.hpp"
#include "pgwhatif/frontend/scenarios.hpp"

namespace pgwhatif::python {
namespace {

/// As a scenario file has it: text, unless it is a plain number or a switch.
py::object value_of(const Scenario& scenario, const std::string& key) {
  const std::string text = schema::get_text(scenario, key);
  const std::optional<double> number = schema::get_number(scenario, key);
  switch (schema::parameter(key).type) {
    case schema::Type::boolean:
      return py::bool_(number != 0.0);
    case schema::Type::integer:
    case schema::Type::number:
      // From the text, since a double cannot hold every seed.
      if (number && text.find_first_not_of("0123456789") == std::string::npos) {
        return py::int_(py::str(text));
      }
      return py::cast(number);
    default:
      return py::str(text);
  }
}

py::dict origins_of(const Scenario& scenario) {
  py::dict origins;
  for (const auto& [key, origin] : scenario.origins) {
    origins[py::str(key)] = py::make_tuple(schema::name_of(origin.kind), origin.source);
  }
  return origins;
}

py::list catalog_items(const std::string& file) {
  py::list items;
  for (const CatalogItem& item : list_catalog(file)) {
    items.append(py::make_tuple(item.kind, item.name, item.description));
  }
  return items;
}

}  // namespace

void bind_scenario(py::module_& module) {
  py::class_<Scenario>(module, "Scenario")
      .def_readonly("name", &Scenario::name)
      .def_readonly("description", &Scenario::description)
      .def("monthly_cost", &catalog::monthly_cost)
      .def("keys", &schema::keys)
      .def("value", &value_of)
      .def("number", &schema::get_number)
      .def("origins", &origins_of)
      .def("replace", &replace)
      .def("to_toml", py::overload_cast<const Scenario&>(&to_toml));
  module.def("load", &load);
  module.def("from_toml", &from_toml);
  module.def("catalog", &catalog_items);
}

}  // namespace pgwhatif::python
