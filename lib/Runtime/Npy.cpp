//===- Npy.cpp - NumPy's array files --------------------------------------===//
//
// A file holds a magic string, two bytes of version, the length of the header,
// the header (a Python dictionary), and then the elements.
//
//===----------------------------------------------------------------------===//

#include "Runtime/Npy.h"

#include "Runtime/File.h"
#include "Support.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>

using namespace kernelc;

static constexpr std::string_view kMagic = "\x93NUMPY";
static constexpr size_t kDataAlignment = 64;

/// NumPy's code for each array type, in the order of `DType`.
static constexpr std::array<std::string_view, 13> kTypeCodes = {
    "b1", "i1", "i2", "i4", "i8", "u1", "u2",
    "u4", "u8", "f2", "V2", "f4", "f8"};

namespace {

struct Header {
  std::string_view descr;
  bool fortranOrder = false;
  Shape shape;
};

class HeaderParser {
public:
  explicit HeaderParser(std::string_view text) : rest(text) {}

  Expected<Header> parse() {
    std::optional<std::string_view> descr;
    std::optional<bool> fortranOrder;
    std::optional<Shape> shape;
    bool structured = false;
    auto parseEntry = [&] {
      std::optional<std::string_view> key = parseString();
      if (!consume(":"))
        return false;
      if (key == "descr") {
        structured = consume("[");
        return (descr = parseString()).has_value() && !structured;
      }
      if (key == "fortran_order")
        return (fortranOrder = parseBool()).has_value();
      return key == "shape" && (shape = parseShape()).has_value();
    };
    bool valid = parseList("{", "}", parseEntry);
    if (structured)
      return Error{"arrays of records are not supported; save each field as an "
                   "array of its own"};
    skipSpace();
    if (!valid || !rest.empty() || !descr || !fortranOrder || !shape)
      return Error{"the .npy file is damaged: its header is malformed"};
    return Header{*descr, *fortranOrder, std::move(*shape)};
  }

private:
  void skipSpace() {
    rest.remove_prefix(
        std::min(rest.find_first_not_of(" \t\r\n"), rest.size()));
  }

  bool consume(std::string_view token) {
    skipSpace();
    bool found = rest.starts_with(token);
    if (found)
      rest.remove_prefix(token.size());
    return found;
  }

  /// Items between brackets, with commas between them and perhaps after.
  template <typename ParseItem>
  bool parseList(std::string_view open, std::string_view close,
                 ParseItem parseItem) {
    if (!consume(open))
      return false;
    while (!consume(close)) {
      if (!parseItem())
        return false;
      if (!consume(","))
        return consume(close);
    }
    return true;
  }

  std::optional<std::string_view> parseString() {
    for (std::string_view quote : {"'", "\""}) {
      if (!consume(quote))
        continue;
      std::string_view text = rest.substr(0, rest.find(quote));
      rest.remove_prefix(text.size());
      // Errors quote the text, so it must be fit to print.
      auto isControl = [](unsigned char c) { return c < ' '; };
      bool valid = consume(quote) && std::ranges::none_of(text, isControl);
      return valid ? std::optional(text) : std::nullopt;
    }
    return std::nullopt;
  }

  std::optional<bool> parseBool() {
    if (consume("True"))
      return true;
    return consume("False") ? std::optional(false) : std::nullopt;
  }

  std::optional<Shape> parseShape() {
    Shape shape;
    auto parseExtent = [&] {
      int64_t &extent = shape.emplace_back();
      auto [end, error] =
          std::from_chars(rest.data(), rest.data() + rest.size(), extent);
      rest.remove_prefix(end - rest.data());
      // Python 2 marked long integers.
      consume("L");
      return error == std::errc() && extent >= 0;
    };
    if (!parseList("(", ")", parseExtent))
      return std::nullopt;
    return shape;
  }

  std::string_view rest;
};

} // namespace

/// Takes everything before the elements from the front of `bytes`.
static Expected<Header> takeHeader(std::string_view &bytes) {
  if (!kMagic.starts_with(bytes.substr(0, kMagic.size())))
    return Error{"not a .npy file; write the array with np.save"};
  auto truncated = [] {
    return Error{"the .npy file is truncated: it ends within its header"};
  };
  if (bytes.size() < kMagic.size() + 2)
    return truncated();
  int major = static_cast<unsigned char>(bytes[kMagic.size()]);
  int minor = static_cast<unsigned char>(bytes[kMagic.size() + 1]);
  if (major < 1 || major > 3 || minor != 0)
    return makeError(".npy format version ", major, ".", minor,
                     " is not supported; versions 1.0 to 3.0 are, so write it "
                     "again with np.save");
  bytes.remove_prefix(kMagic.size() + 2);

  size_t lengthWidth = major == 1 ? 2 : 4;
  uint32_t length = 0;
  if (bytes.size() < lengthWidth)
    return truncated();
  std::memcpy(&length, bytes.data(), lengthWidth);
  if (bytes.size() - lengthWidth < length)
    return truncated();
  std::string_view text = bytes.substr(lengthWidth, length);
  bytes.remove_prefix(lengthWidth + length);
  return HeaderParser(text).parse();
}

/// What NumPy's `code` for a type stands for, and what to save instead.
static std::string_view explainUnsupported(std::string_view code) {
  if (code.starts_with('c'))
    return "it is complex, so save its .real and .imag";
  if (code.starts_with('U') || code.starts_with('S'))
    return "it is text, so make numbers of it, as with .astype(np.float32)";
  if (code.starts_with('M') || code.starts_with('m'))
    return "it is a date or a duration, so save it with .astype(np.int64)";
  if (code == "f16" || code == "f12")
    return "it is a long double, so save it with .astype(np.float64)";
  if (code == "V1" || code == "f1")
    return "it is a narrow type of ml_dtypes, so save its values with "
           ".astype(np.float32), or its bits with .view(np.uint8)";
  return "save bools, integers or floats of at most 64 bits";
}

static Expected<DType> parseType(std::string_view descr) {
  std::string_view code = descr.substr(descr.find_first_of("<>|=") == 0);
  if (code.starts_with('O'))
    return Error{
        "arrays of pickled Python objects are not supported; save numbers of "
        "one type, as with .astype(np.float32), or a dictionary with np.savez"};
  const auto *found = std::ranges::find(kTypeCodes, code);
  if (found == kTypeCodes.end())
    return makeError("element type '", descr, "' is not supported; ",
                     explainUnsupported(code));
  return static_cast<DType>(found - kTypeCodes.begin());
}

Expected<Array> kernelc::decodeNpy(std::string_view bytes) {
  Expected<Header> header = takeHeader(bytes);
  if (!header)
    return header.error();
  Expected<DType> type = parseType(header->descr);
  if (!type)
    return type.error();

  // Before allocating: a damaged header may ask for any amount.
  int64_t width = getByteWidth(*type);
  std::optional<int64_t> size = checkedProduct(header->shape, width);
  if (!size)
    return makeError("the .npy file is damaged: its shape ",
                     formatShape(header->shape), " is too large");
  if (std::cmp_less(*size, bytes.size()) &&
      bytes.substr(*size).starts_with(kMagic))
    return Error{"the .npy file holds several arrays, one after another; give "
                 "each a file of its own, or save them with np.savez"};
  if (std::cmp_not_equal(bytes.size(), *size))
    return makeError("the .npy file is ",
                     std::cmp_less(bytes.size(), *size) ? "truncated"
                                                        : "damaged",
                     ": ", formatShape(header->shape), " ", getName(*type),
                     " takes ", *size, " bytes, but it has ", bytes.size());

  Expected<Array> array =
      Array::zeros(*type, header->shape,
                   header->fortranOrder ? Array::Order::ColumnMajor
                                        : Array::Order::RowMajor);
  if (!array)
    return array;
  std::span<std::byte> data = array->getBytes();
  std::memcpy(data.data(), bytes.data(), data.size());
  if (header->descr.starts_with('>'))
    for (size_t offset = 0; offset < data.size(); offset += width)
      std::ranges::reverse(data.subspan(offset, width));
  // NumPy takes any byte but 0 for true; compiled code looks at one bit.
  if (*type == DType::Bool)
    for (std::byte &byte : data)
      byte = static_cast<std::byte>(byte != std::byte{0});
  return array;
}

Expected<Array> kernelc::loadNpy(const std::string &path) {
  Expected<std::string> bytes = readFile(path);
  if (!bytes)
    return bytes.error();
  Expected<Array> array = decodeNpy(*bytes);
  if (!array)
    return makeError(path, ": ", array.error().message);
  return array;
}

std::string kernelc::encodeNpy(const ArrayView &array) {
  DType type = array.type == DType::Index ? DType::I64 : array.type;
  int64_t width = getByteWidth(type);
  std::string header =
      concat("{'descr': '", width == 1 ? "|" : "<",
             kTypeCodes[static_cast<size_t>(type)],
             "', 'fortran_order': False, 'shape': (", join(array.shape),
             array.shape.size() == 1 ? "," : "", "), }");

  bool isLong = header.size() + kDataAlignment > UINT16_MAX;
  size_t lengthWidth = isLong ? 4 : 2;
  size_t headerOffset = kMagic.size() + 2 + lengthWidth;
  size_t dataOffset = roundUp(headerOffset + header.size() + 1, kDataAlignment);
  auto length = static_cast<uint32_t>(dataOffset - headerOffset);
  header.resize(length, ' ');
  header.back() = '\n';

  std::string bytes(kMagic);
  bytes += {isLong ? '\2' : '\1', '\0'};
  bytes.append(reinterpret_cast<const char *>(&length), lengthWidth);
  bytes += header;
  bytes.resize(dataOffset + array.getNumElements() * width);
  copyElements(array,
               ArrayView::rowMajor(&bytes[dataOffset], type, array.shape));
  return bytes;
}
