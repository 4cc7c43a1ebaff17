//! One value at a time: for literals, untyped data and external functions. Typed columns never pass through it.

use bigdecimal::BigDecimal;
use num_bigint::BigInt;

use super::{DateTime, Type};

#[derive(Debug, Clone, PartialEq, Default)]
pub enum Value {
    #[default]
    Null,
    Boolean(bool),
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    BigInteger(BigInt),
    BigDecimal(BigDecimal),
    DateTime(DateTime),
    Chararray(String),
    Bytearray(Vec<u8>),
    Tuple(Vec<Value>),
    /// Each item is a [`Value::Tuple`].
    Bag(Vec<Value>),
    /// Keys are unique.
    Map(Vec<(String, Value)>),
}

impl Value {
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    /// The value's type, leaving the insides of tuples, bags and maps untyped.
    pub fn outer_type(&self) -> Type {
        match self {
            Self::Null | Self::Bytearray(_) => Type::Bytearray,
            Self::Boolean(_) => Type::Boolean,
            Self::Int(_) => Type::Int,
            Self::Long(_) => Type::Long,
            Self::Float(_) => Type::Float,
            Self::Double(_) => Type::Double,
            Self::BigInteger(_) => Type::BigInteger,
            Self::BigDecimal(_) => Type::BigDecimal,
            Self::DateTime(_) => Type::DateTime,
            Self::Chararray(_) => Type::Chararray,
            Self::Tuple(_) => Type::Tuple(None),
            Self::Bag(_) => Type::bag(None),
            Self::Map(_) => Type::map(Type::Bytearray),
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Chararray(text) => Some(text),
            _ => None,
        }
    }

    pub fn as_long(&self) -> Option<i64> {
        match *self {
            Self::Int(number) => Some(number.into()),
            Self::Long(number) => Some(number),
            _ => None,
        }
    }
}
