//===- ModuleContents.cpp - What a module file holds ----------------------===//

#include "Runtime/ModuleContents.h"

#include "Runtime/File.h"
#include "Support.h"

#include <algorithm>

using namespace kernelc;

bool VariantSpec::assumes(LaunchPredicate predicate) const {
  return std::ranges::find(predicates, predicate) != predicates.end();
}

Expected<ModuleContents> ModuleContents::load(const std::string &path) {
  Expected<std::string> bytes = readFile(path);
  if (!bytes)
    return bytes.error();
  Expected<ModuleContents> module = deserialize(*bytes);
  if (!module)
    return makeError(path, ": ", module.error().message);
  return module;
}

Status ModuleContents::save(const std::string &path) const {
  return catchExceptions([&] { return writeFile(path, serialize()); });
}

Expected<const CompiledKernel *>
ModuleContents::findKernel(std::string_view name) const {
  if (kernels.empty())
    return Error{"there is no kernel"};
  if (name.empty() && kernels.size() == 1)
    return &kernels.front();
  auto getName = [](const CompiledKernel &kernel) {
    return kernel.signature.name;
  };
  if (name.empty())
    return makeError("there are several kernels, so name one of ",
                     join(kernels, getName));
  auto found = std::ranges::find(kernels, name, getName);
  if (found == kernels.end())
    return makeError("there is no kernel '", name, "', only ",
                     join(kernels, getName));
  return &*found;
}
