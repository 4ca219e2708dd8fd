//===- Arrays.cpp - The arrays of a launch, and their files ---------------===//

#include "Arrays.h"

#include "Inputs.h"
#include "Npz.h"
#include "Runtime/Npy.h"

using namespace kernelc;

bool kernelc::namesArchive(const std::vector<std::string> &paths) {
  return paths.size() == 1 && paths.front().ends_with(".npz");
}

Expected<LaunchArrays> LaunchArrays::load(const Signature &signature,
                                          const std::vector<std::string> &paths,
                                          const SizeValues &sizes) {
  Expected<std::vector<Array>> read = readInputs(signature, paths);
  if (!read)
    return read.error();
  LaunchArrays arrays(signature);
  arrays.storage = std::move(*read);
  std::vector<ArrayView> inputs;
  inputs.reserve(arrays.storage.size());
  for (const Array &array : arrays.storage)
    inputs.push_back(array.getView());
  Expected<std::vector<Shape>> shapes = signature.inferShapes(inputs, sizes);
  if (!shapes)
    return shapes.error();

  auto input = inputs.begin();
  for (size_t i = 0; i < shapes->size(); ++i) {
    const Parameter &parameter = signature.parameters[i];
    if (parameter.isInput()) {
      arrays.views.push_back(*input++);
      continue;
    }
    Expected<Array> array = Array::zeros(parameter.type, (*shapes)[i]);
    if (!array)
      return Error{"output '" + parameter.name + "': " + array.error().message};
    arrays.views.push_back(
        arrays.storage.emplace_back(std::move(*array)).getView());
  }
  return arrays;
}

Expected<LaunchArrays> LaunchArrays::fork() const {
  LaunchArrays arrays(*signature);
  arrays.views = views;
  for (size_t i = 0; i < views.size(); ++i) {
    if (!signature->parameters[i].isOutput())
      continue;
    Expected<Array> copy = Array::copyOf(views[i]);
    if (!copy)
      return copy.error();
    arrays.views[i] = arrays.storage.emplace_back(std::move(*copy)).getView();
  }
  return arrays;
}

void LaunchArrays::restoreFrom(const LaunchArrays &original) const {
  for (size_t i = 0; i < views.size(); ++i)
    if (signature->parameters[i].access == Access::InOut)
      copyElements(original.views[i], views[i]);
}

Status LaunchArrays::stageOutputs(const std::vector<std::string> &paths,
                                  FileTransaction &files) const {
  std::vector<NamedArray> outputs;
  for (size_t i = 0; i < views.size(); ++i)
    if (signature->parameters[i].isOutput())
      outputs.push_back({signature->parameters[i].name, views[i]});
  if (namesArchive(paths)) {
    Expected<std::string> archive = encodeNpz(outputs);
    return archive ? files.stage(paths.front(), *archive) : archive.error();
  }
  for (size_t i = 0; i < std::min(paths.size(), outputs.size()); ++i)
    if (Status status = files.stage(paths[i], encodeNpy(outputs[i].view));
        !status)
      return status;
  return {};
}
