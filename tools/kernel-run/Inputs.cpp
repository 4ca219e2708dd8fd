//===- Inputs.cpp - From files to the inputs of a kernel ------------------===//

#include "Inputs.h"

#include "Npz.h"
#include "Runtime/File.h"
#include "Runtime/Npy.h"
#include "Runtime/Support.h"

#include <algorithm>
#include <array>

using namespace kernelc;

namespace {

struct Input {
  /// "a.npy", or "data.npz['a']".
  std::string origin;
  Array array;
  /// Null until the array has one.
  const Parameter *parameter = nullptr;
};

class InputReader {
public:
  explicit InputReader(const Signature &signature);

  Status read(const std::string &path);
  Expected<std::vector<Array>> takeArrays();

private:
  Status readArchive(const std::string &path, std::string_view bytes);
  Status add(std::string origin, Expected<Array> array,
             const Parameter *parameter = nullptr);
  Input *findInput(const Parameter *parameter);
  /// "kernel @add takes 2 inputs (a, b)".
  std::string describeParameters() const;

  const Signature &signature;
  std::vector<const Parameter *> parameters;
  std::vector<Input> inputs;
  /// The arrays of archives that are named after no input.
  std::vector<std::string> unused;
};

} // namespace

/// An archive may hold all the weights of a model.
static std::string listSome(std::span<const std::string> names) {
  constexpr size_t kMaxNames = 8;
  if (names.size() <= kMaxNames)
    return join(names);
  return concat(join(names.first(kMaxNames)), " and ", names.size() - kMaxNames,
                " more");
}

static std::string_view getNumPyName(DType type) {
  static constexpr std::array kNames = {
      "bool",       "np.int8",    "np.int16",           "np.int32",
      "np.int64",   "np.uint8",   "np.uint16",          "np.uint32",
      "np.uint64",  "np.float16", "ml_dtypes.bfloat16", "np.float32",
      "np.float64", "np.int64"};
  static_assert(kNames.size() == static_cast<size_t>(DType::Index) + 1);
  return kNames[static_cast<size_t>(type)];
}

static Status checkType(const Signature &signature, const Input &input) {
  DType wanted = input.parameter->type;
  DType given = input.array.getView().type;
  if (given == wanted)
    return {};
  // PyTorch hands a bf16 to NumPy only as an integer.
  bool mayHoldBits =
      wanted == DType::BF16 && (given == DType::I16 || given == DType::U16);
  return makeError(
      input.origin, ": argument '", input.parameter->name, "' of kernel @",
      signature.name, " must have type ", getName(wanted), ", but has type ",
      getName(given), "; save it with ",
      // np.load gives bf16 as raw bytes.
      given == DType::BF16 ? ".view(ml_dtypes.bfloat16)" : "", ".astype(",
      getNumPyName(wanted), ")",
      mayHoldBits ? ", or with .view in place of .astype if it holds the bits"
                  : "");
}

InputReader::InputReader(const Signature &signature) : signature(signature) {
  for (const Parameter &parameter : signature.parameters)
    if (parameter.isInput())
      parameters.push_back(&parameter);
}

std::string InputReader::describeParameters() const {
  std::string names = join(parameters, [](auto *p) { return p->name; });
  return concat("kernel @", signature.name, " takes ",
                plural(parameters.size(), "input"),
                parameters.empty() ? "" : concat(" (", names, ")"));
}

Input *InputReader::findInput(const Parameter *parameter) {
  auto found = std::ranges::find(inputs, parameter, &Input::parameter);
  return found == inputs.end() ? nullptr : &*found;
}

Status InputReader::add(std::string origin, Expected<Array> array,
                        const Parameter *parameter) {
  if (!array)
    return makeError(origin, ": ", array.error().message);
  if (const Input *earlier = parameter ? findInput(parameter) : nullptr)
    return makeError("input '", parameter->name, "' is given twice, by ",
                     earlier->origin, " and by ", origin, "; remove one");
  inputs.push_back({std::move(origin), std::move(*array), parameter});
  return {};
}

Status InputReader::read(const std::string &path) {
  Expected<std::string> bytes = readFile(path);
  if (!bytes)
    return bytes.error();
  return isNpzFile(*bytes) ? readArchive(path, *bytes)
                           : add(path, decodeNpy(*bytes));
}

Status InputReader::readArchive(const std::string &path,
                                std::string_view bytes) {
  Expected<std::vector<NpzMember>> members = listNpz(bytes);
  if (!members)
    return makeError(path, ": ", members.error().message);
  if (members->empty())
    return makeError(path, ": this ZIP file holds no .npy file; write arrays "
                           "with np.save or np.savez");

  auto addMember = [&](const NpzMember &member, const Parameter *parameter) {
    return add(concat(path, "['", member.name, "']"), member.decode(),
               parameter);
  };
  std::vector<NpzMember> rest;
  for (const NpzMember &member : *members) {
    auto named = std::ranges::find(parameters, member.name, &Parameter::name);
    if (named == parameters.end())
      rest.push_back(member);
    else if (Status status = addMember(member, *named); !status)
      return status;
  }
  for (size_t position = 0;; ++position) {
    auto unnamed =
        std::ranges::find(rest, concat("arr_", position), &NpzMember::name);
    if (unnamed == rest.end())
      break;
    if (Status status = addMember(*unnamed, nullptr); !status)
      return status;
    rest.erase(unnamed);
  }

  for (const NpzMember &member : rest)
    unused.push_back(concat("'", member.name, "'"));
  if (rest.size() < members->size())
    return {};
  return makeError(path, ": ", describeParameters(), ", but the file holds ",
                   listSome(std::span(unused).last(rest.size())),
                   "; give np.savez the names of the inputs, or no names");
}

Expected<std::vector<Array>> InputReader::takeArrays() {
  if (inputs.size() != parameters.size()) {
    std::string origins = join(inputs, [](auto &each) { return each.origin; });
    bool mayBeMisnamed = inputs.size() < parameters.size() && !unused.empty();
    return makeError(describeParameters(), ", but got ", inputs.size(),
                     inputs.empty() ? "" : concat(" (", origins, ")"),
                     mayBeMisnamed
                         ? concat("; arrays of a .npz file go by name, and no "
                                  "input is named ",
                                  listSome(unused))
                         : "");
  }
  std::vector<Array> arrays;
  for (const Parameter *parameter : parameters) {
    Input *named = findInput(parameter);
    Input &input = named ? *named : *findInput(nullptr);
    input.parameter = parameter;
    if (Status status = checkType(signature, input); !status)
      return status.error();
    arrays.push_back(std::move(input.array));
  }
  return arrays;
}

Expected<std::vector<Array>>
kernelc::readInputs(const Signature &signature,
                    const std::vector<std::string> &paths) {
  InputReader reader(signature);
  for (const std::string &path : paths)
    if (Status status = reader.read(path); !status)
      return status.error();
  return reader.takeArrays();
}
