//===- FileTest.cpp - Atomic writes and .npy files ------------------------===//

#include "Testing.h"

#include "Runtime/File.h"
#include "Runtime/Npy.h"
#include "Runtime/Scalar.h"

#include <filesystem>

namespace kernelc::testing {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;

class Files : public ::testing::Test {
protected:
  void SetUp() override { ASSERT_NE(mkdtemp(directory.data()), nullptr); }
  void TearDown() override { fs::remove_all(directory); }

  std::string at(const std::string &name) const {
    return directory + "/" + name;
  }
  std::string read(const std::string &name) const {
    Expected<std::string> contents = readFile(at(name));
    return contents ? *contents : contents.error().message;
  }
  int64_t countEntries() const {
    return std::distance(fs::directory_iterator(directory), {});
  }

  std::string directory = ::testing::TempDir() + "kernelc-XXXXXX";
};

TEST_F(Files, ChangeOnlyAtCommit) {
  ASSERT_TRUE(writeFile(at("a"), "old"));
  fs::permissions(at("a"), fs::perms::owner_all);
  FileTransaction files;
  ASSERT_TRUE(files.stage(at("a"), "new") && files.stage(at("b"), ""));
  EXPECT_EQ(read("a"), "old");
  EXPECT_THAT(read("b"), HasSubstr("b: cannot read: No such file"));
  ASSERT_TRUE(files.commit());
  EXPECT_EQ(read("a"), "new");
  EXPECT_EQ(read("b"), "");
  EXPECT_EQ(fs::status(at("a")).permissions(), fs::perms::owner_all);
  EXPECT_EQ(countEntries(), 2);
}

TEST_F(Files, StayWhenAnotherCannotBeStaged) {
  ASSERT_TRUE(writeFile(at("a"), "old"));
  {
    FileTransaction files;
    ASSERT_TRUE(files.stage(at("a"), "new"));
    EXPECT_THAT(getOutcome(files.stage(at("no/b"), "")),
                HasSubstr("No such file"));
    EXPECT_THAT(getOutcome(files.stage(directory, "")),
                HasSubstr("Is a directory"));
    EXPECT_THAT(getOutcome(files.stage(at("./a"), "")), HasSubstr("twice"));
  }
  EXPECT_EQ(read("a"), "old");
  EXPECT_EQ(countEntries(), 1);
}

TEST_F(Files, ComeBackWhenALaterRenameFails) {
  ASSERT_TRUE(writeFile(at("a"), "old"));
  {
    FileTransaction files;
    ASSERT_TRUE(files.stage(at("a"), "new") && files.stage(at("b"), "new"));
    fs::create_directory(at("b"));
    EXPECT_THAT(getOutcome(files.commit()), HasSubstr("b: cannot write"));
  }
  EXPECT_EQ(read("a"), "old");
  EXPECT_EQ(countEntries(), 2);
}

TEST_F(Files, AreWrittenThroughLinks) {
  fs::create_symlink("target", at("link"));
  for (const char *contents : {"created", "replaced"}) {
    ASSERT_TRUE(writeFile(at("link"), contents));
    EXPECT_EQ(read("target"), contents);
  }
  fs::create_symlink("cycle", at("cycle"));
  EXPECT_THAT(getOutcome(writeFile(at("cycle"), "")),
              HasSubstr("symbolic links"));
}

TEST_F(Files, HoldModules) {
  ASSERT_TRUE((ModuleContents{"text"}.save(at("m"))));
  Expected<ModuleContents> module = ModuleContents::load(at("m"));
  ASSERT_EQ(getOutcome(module), "ok");
  EXPECT_EQ(module->ir, "text");
  fs::resize_file(at("m"), 30);
  EXPECT_THAT(getOutcome(ModuleContents::load(at("m"))),
              HasSubstr("m: the module is truncated"));
}

std::string makeNpy(const std::string &descr, const std::string &shape,
                    const std::string &data,
                    const std::string &order = "False") {
  std::string header = "{'descr': " + descr + ", 'fortran_order': " + order +
                       ", 'shape': " + shape + "}\n";
  return "\x93NUMPY\2\0"s + static_cast<char>(header.size()) + "\0\0\0"s +
         header + data;
}

/// The type, the shape and the elements in row-major order, or the error.
std::string describe(const std::string &file) {
  Expected<Array> array = decodeNpy(file);
  if (!array)
    return array.error().message;
  const ArrayView &view = array->getView();
  std::string text = std::string(getName(view.type)) + formatShape(view.shape);
  for (int64_t i = 0; i < view.getNumElements(); ++i)
    text += " " + Scalar::load(view.type, view.getElement(i)).toString();
  return text;
}

TEST(Npy, ReadsEachLayout) {
  EXPECT_EQ(describe(makeNpy("'>i2'", "(2,)", "\1\2\xff\xfe")),
            "i16[2] 258 -2");
  EXPECT_EQ(describe(makeNpy("'|u1'", "(2, 2)", "\1\2\3\4", "True")),
            "u8[2, 2] 1 3 2 4");
  EXPECT_EQ(describe(makeNpy("'|V2'", "()", "\xc0\x3f")), "bf16[] 1.5");
  EXPECT_EQ(describe(makeNpy("'<f8'", "(3L, 0L)", "")), "f64[3, 0]");
  EXPECT_EQ(decodeNpy(makeNpy("'|b1'", "(1,)", "\2"))->getBytes()[0],
            std::byte{1});
}

TEST(Npy, GivesTheCauseOfARefusal) {
  EXPECT_THAT(describe("PK\3\4"), HasSubstr("not a .npy file"));
  EXPECT_THAT(describe("\x93NUMPY\4\0"s), HasSubstr("version 4.0"));
  EXPECT_THAT(describe(makeNpy("'|O'", "(1,)", "")), HasSubstr("pickled"));
  EXPECT_THAT(describe(makeNpy("[('a', '<i4')]", "()", "")),
              HasSubstr("records"));
  EXPECT_THAT(describe(makeNpy("'<c8'", "()", "")),
              HasSubstr("'<c8' is not supported"));
  EXPECT_THAT(describe(makeNpy("'<f\n8'", "()", "")), HasSubstr("malformed"));
  EXPECT_THAT(describe(makeNpy("'|u1'", "(-1,)", "")), HasSubstr("malformed"));
  EXPECT_THAT(describe(makeNpy("'|u1'", "(1,)", "ab")), HasSubstr("damaged"));
  EXPECT_THAT(describe(makeNpy("'|u1'", "(99999999999999,)", "")),
              HasSubstr("truncated"));
  EXPECT_THAT(describe(makeNpy("'<u8'", "(4294967296, 4294967296)", "")),
              HasSubstr("too large"));
}

TEST(Npy, WritesStridedArraysAndNoticesEveryTruncation) {
  std::vector<int32_t> values = {1, 2, 3, 4, 5, 6};
  std::string file = encodeNpy({&values[2], DType::I32, {2, 2}, {3, -2}});
  EXPECT_EQ(describe(file), "i32[2, 2] 3 1 6 4");
  EXPECT_EQ(file.size() % 64, 16U);
  for (size_t size = 0; size < file.size(); ++size)
    ASSERT_THAT(describe(file.substr(0, size)), HasSubstr("truncated"));
}

} // namespace
} // namespace kernelc::testing
