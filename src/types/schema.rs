//! Types and schemas. They print as DESCRIBE shows them.

use std::fmt;
use std::sync::Arc;

#[derive(Debug, Clone, PartialEq)]
pub enum Type {
    Boolean,
    Int,
    Long,
    Float,
    Double,
    BigInteger,
    BigDecimal,
    DateTime,
    Chararray,
    /// Whatever was not declared: bytes from a loader, or a value of any type (see [`super::boxed`]).
    Bytearray,
    /// Without a schema the tuple is *open*: each value has its own width, and members are bytearrays.
    Tuple(Option<Schema>),
    /// The field is the bag's tuple, which may have a name. Its type is always [`Type::Tuple`].
    Bag(Arc<Field>),
    /// The type of the values. Keys are text.
    Map(Arc<Type>),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Field {
    pub name: Option<String>,
    pub ty: Type,
}

/// A list of fields, cheap to clone.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Schema(Arc<[Field]>);

impl Type {
    /// The types that hold no other.
    pub const SIMPLE: [Self; 10] = [
        Self::Boolean,
        Self::Int,
        Self::Long,
        Self::Float,
        Self::Double,
        Self::BigInteger,
        Self::BigDecimal,
        Self::DateTime,
        Self::Chararray,
        Self::Bytearray,
    ];

    /// A closed tuple with unnamed members.
    pub fn tuple_of(members: impl IntoIterator<Item = Type>) -> Self {
        Self::Tuple(Some(members.into_iter().map(Field::unnamed).collect()))
    }

    /// A bag whose tuple has no name.
    pub fn bag(schema: Option<Schema>) -> Self {
        Self::Bag(Arc::new(Field::unnamed(Self::Tuple(schema))))
    }

    /// A bag of open tuples that DESCRIBE shows as `{}`, as Pig does when a function declares no tuple at all.
    pub fn opaque_bag() -> Self {
        Self::Bag(Arc::new(Field::named("", Self::Tuple(None))))
    }

    pub fn map(values: Type) -> Self {
        Self::Map(Arc::new(values))
    }

    /// The fields of a closed tuple, or of a bag's closed tuple.
    pub fn schema(&self) -> Option<&Schema> {
        match self {
            Self::Tuple(schema) => schema.as_ref(),
            Self::Bag(tuple) => tuple.ty.schema(),
            _ => None,
        }
    }

    /// The type of a tuple's member. Members of an open tuple are bytearrays.
    pub fn member(&self, index: usize) -> &Type {
        self.schema().and_then(|schema| schema.get(index)).map_or(&Self::Bytearray, |field| &field.ty)
    }

    /// The tuple type of a bag's rows, or of a map's (key, value) entries.
    pub fn element(&self) -> Type {
        match self {
            Self::Bag(tuple) => tuple.ty.clone(),
            Self::Map(values) => Self::tuple_of([Self::Chararray, values.as_ref().clone()]),
            _ => Self::Tuple(None),
        }
    }

    pub fn is_number(&self) -> bool {
        matches!(self, Self::Int | Self::Long | Self::Float | Self::Double | Self::BigInteger | Self::BigDecimal)
    }

    pub fn is_complex(&self) -> bool {
        matches!(self, Self::Tuple(_) | Self::Bag(_) | Self::Map(_))
    }

    /// Equal but for names, so that a column of one is a column of the other.
    pub fn same_shape(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Tuple(Some(left)), Self::Tuple(Some(right))) => {
                left.len() == right.len() && left.iter().zip(right.iter()).all(|(a, b)| a.ty.same_shape(&b.ty))
            }
            (Self::Bag(left), Self::Bag(right)) => left.ty.same_shape(&right.ty),
            (Self::Map(left), Self::Map(right)) => left.same_shape(right),
            _ => self == other,
        }
    }

    /// The type's keyword, without any inner schema.
    pub fn keyword(&self) -> &'static str {
        match self {
            Self::Boolean => "boolean",
            Self::Int => "int",
            Self::Long => "long",
            Self::Float => "float",
            Self::Double => "double",
            Self::BigInteger => "biginteger",
            Self::BigDecimal => "bigdecimal",
            Self::DateTime => "datetime",
            Self::Chararray => "chararray",
            Self::Bytearray => "bytearray",
            Self::Tuple(_) => "tuple",
            Self::Bag(_) => "bag",
            Self::Map(_) => "map",
        }
    }
}

impl Field {
    pub fn named(name: impl Into<String>, ty: Type) -> Self {
        Self { name: Some(name.into()), ty }
    }

    pub fn unnamed(ty: Type) -> Self {
        Self { name: None, ty }
    }

    /// The field's name, or else `$index`.
    pub fn label(&self, index: usize) -> String {
        self.name.clone().unwrap_or_else(|| format!("${index}"))
    }
}

impl std::ops::Deref for Schema {
    type Target = [Field];

    fn deref(&self) -> &[Field] {
        &self.0
    }
}

impl FromIterator<Field> for Schema {
    fn from_iter<I: IntoIterator<Item = Field>>(fields: I) -> Self {
        Self(fields.into_iter().collect())
    }
}

impl From<Vec<Field>> for Schema {
    fn from(fields: Vec<Field>) -> Self {
        Self(fields.into())
    }
}

impl fmt::Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tuple(Some(schema)) => write!(formatter, "({schema})"),
            Self::Tuple(None) => formatter.write_str("()"),
            Self::Bag(tuple)
                if tuple.name.as_deref() == Some("") || self.schema().is_some_and(|fields| fields.is_empty()) =>
            {
                formatter.write_str("{}")
            }
            Self::Bag(tuple) => write!(formatter, "{{{tuple}}}"),
            Self::Map(values) if **values == Self::Bytearray => formatter.write_str("map[]"),
            Self::Map(values) => write!(formatter, "map[{values}]"),
            simple => formatter.write_str(simple.keyword()),
        }
    }
}

impl fmt::Display for Field {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.name {
            Some(name) => write!(formatter, "{name}: {}", self.ty),
            None => self.ty.fmt(formatter),
        }
    }
}

/// The fields with commas between them and no brackets around them.
impl fmt::Display for Schema {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, field) in self.iter().enumerate() {
            write!(formatter, "{}{field}", if index == 0 { "" } else { "," })?;
        }
        Ok(())
    }
}
