//! DWARF's numbers for tags, attributes and operations.

macro_rules! numbers {
    ($($group:ident: $ty:ty { $($name:ident = $value:literal),* $(,)? })*) => {
        $(pub mod $group { $(pub const $name: $ty = $value;)* })*
    };
}

numbers! {
    tag: u16 {
        ARRAY = 0x01, ENUMERATION = 0x04, PARAMETER = 0x05, BLOCK = 0x0b, MEMBER = 0x0d, POINTER = 0x0f, UNIT = 0x11,
        SUBROUTINE_TYPE = 0x15, TYPEDEF = 0x16,
        MORE_PARAMETERS = 0x18, VARIANT = 0x19, INHERITANCE = 0x1c, INLINED = 0x1d,
        MEMBER_POINTER = 0x1f, SUBRANGE = 0x21, BASE_TYPE = 0x24, ENUMERATOR = 0x28, FRIEND = 0x2a, SUBPROGRAM = 0x2e,
        TEMPLATE_TYPE = 0x2f, TEMPLATE_VALUE = 0x30, VARIANT_PART = 0x33, VARIABLE = 0x34, NAMESPACE = 0x39,
        UNSPECIFIED_TYPE = 0x3b, PARAMETER_PACK = 0x4107,
    }
    at: u16 {
        LOCATION = 0x02, NAME = 0x03, BYTE_SIZE = 0x0b, BIT_SIZE = 0x0d, STMT_LIST = 0x10, LOW_PC = 0x11,
        HIGH_PC = 0x12, LANGUAGE = 0x13, DISCR = 0x15, DISCR_VALUE = 0x16, IMPORT = 0x18, COMP_DIR = 0x1b,
        CONST_VALUE = 0x1c, CONTAINING_TYPE = 0x1d, INLINE = 0x20, LOWER_BOUND = 0x22, PRODUCER = 0x25,
        PROTOTYPED = 0x27, UPPER_BOUND = 0x2f, ABSTRACT_ORIGIN = 0x31, ACCESSIBILITY = 0x32, ARTIFICIAL = 0x34,
        CALLING_CONVENTION = 0x36, COUNT = 0x37, MEMBER_LOCATION = 0x38, DECL_FILE = 0x3a, DECL_LINE = 0x3b,
        DECLARATION = 0x3c, ENCODING = 0x3e, EXTERNAL = 0x3f, FRAME_BASE = 0x40, FRIEND = 0x41, SPECIFICATION = 0x47,
        TYPE = 0x49, VIRTUALITY = 0x4c, VTABLE_LOCATION = 0x4d, RANGES = 0x55, CALL_COLUMN = 0x57, CALL_FILE = 0x58,
        CALL_LINE = 0x59, MAIN_SUBPROGRAM = 0x6a, DATA_BIT_OFFSET = 0x6b, ENUM_CLASS = 0x6d, LINKAGE_NAME = 0x6e,
        NORETURN = 0x87, ALIGNMENT = 0x88, EXPORT_SYMBOLS = 0x89, VECTOR = 0x2107,
    }
    op: u8 {
        ADDR = 0x03, DEREF = 0x06, CONSTU = 0x10, CONSTS = 0x11, DUP = 0x12, AND = 0x1a, MINUS = 0x1c, PLUS = 0x22,
        PLUS_UCONST = 0x23, SHL = 0x24, SHRA = 0x26, REG0 = 0x50, BREG0 = 0x70, REGX = 0x90, FBREG = 0x91, PIECE = 0x93,
        DEREF_SIZE = 0x94, CALL_FRAME_CFA = 0x9c, BIT_PIECE = 0x9d, STACK_VALUE = 0x9f,
    }
}
