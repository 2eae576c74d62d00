//! Serde on top of the scanner, so that record types can be derived.
//!
//! Serde's "bytes" carry a value as it is written, for [`super::Json`] to read later.

use serde::de::value::{BorrowedBytesDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use super::Malformed;
use super::scanner::Scanner;

type Visited<'de, V> = Result<<V as Visitor<'de>>::Value, Malformed>;

impl<'de> Deserializer<'de> for &mut Scanner<'de> {
    type Error = Malformed;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Visited<'de, V> {
        match self.peek()? {
            b'[' => self.deserialize_seq(visitor),
            _ => self.deserialize_bytes(visitor),
        }
    }

    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Visited<'de, V> {
        visitor.visit_borrowed_bytes(self.value()?)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Visited<'de, V> {
        self.value()?;
        visitor.visit_unit()
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Visited<'de, V> {
        visitor.visit_bool(self.value()? == b"true")
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Visited<'de, V> {
        if self.peek()? != b'n' {
            return visitor.visit_some(self);
        }
        self.value()?;
        visitor.visit_none()
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Visited<'de, V> {
        if self.peek()? != b'[' {
            self.value()?;
            return visitor.visit_seq(SeqDeserializer::new(std::iter::empty::<()>()));
        }
        self.enter()?;
        visitor.visit_seq(Items { scanner: self, is_first: true })
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Visited<'de, V> {
        if self.peek()? != b'{' {
            self.value()?;
            return visitor.visit_map(MapDeserializer::new(std::iter::empty::<((), ())>()));
        }
        self.enter()?;
        visitor.visit_map(Items { scanner: self, is_first: true })
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        _fields: &'static [&'static str],
        visitor: V,
    ) -> Visited<'de, V> {
        self.deserialize_map(visitor)
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string byte_buf unit unit_struct
        newtype_struct tuple tuple_struct enum identifier
    }
}

struct Items<'s, 'de> {
    scanner: &'s mut Scanner<'de>,
    is_first: bool,
}

impl<'de> SeqAccess<'de> for Items<'_, 'de> {
    type Error = Malformed;

    fn next_element_seed<T: DeserializeSeed<'de>>(
        &mut self,
        seed: T,
    ) -> Result<Option<T::Value>, Malformed> {
        if !self.scanner.has_item(b']', std::mem::take(&mut self.is_first))? {
            return Ok(None);
        }
        seed.deserialize(&mut *self.scanner).map(Some)
    }
}

impl<'de> MapAccess<'de> for Items<'_, 'de> {
    type Error = Malformed;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, Malformed> {
        if !self.scanner.has_item(b'}', std::mem::take(&mut self.is_first))? {
            return Ok(None);
        }
        seed.deserialize(BorrowedBytesDeserializer::new(self.scanner.key()?)).map(Some)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, Malformed> {
        seed.deserialize(&mut *self.scanner)
    }
}
