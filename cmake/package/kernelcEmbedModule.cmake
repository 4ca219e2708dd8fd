# A script that writes the bytes of the file MODULE to OUTPUT, as the C or C++
# that defines what "NAME.kmod.h" declares.
cmake_minimum_required(VERSION 3.20)

file(READ "${MODULE}" digits HEX)
string(REPEAT "." 32 line)
string(REGEX REPLACE "${line}" "\\0\n" digits "${digits}")
string(REGEX REPLACE "[0-9a-f][0-9a-f]" "0x\\0," bytes "${digits}")
file(WRITE "${OUTPUT}" "#include \"${NAME}.kmod.h\"

const unsigned char ${NAME}_kmod[] = {
${bytes}
};
const size_t ${NAME}_kmod_size = sizeof ${NAME}_kmod;
")
