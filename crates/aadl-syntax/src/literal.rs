//! The values of number and string tokens.

/// The value of a [`Token::Integer`](crate::Token::Integer) such as `1_000`, `16#FF#` or `2#1#e32`.
/// There is none if it is too large, or has a digit that its base lacks.
pub fn integer_value(text: &str) -> Option<i128> {
    if let Ok(plain) = text.parse() {
        return Some(plain);
    }
    let text = text.replace('_', "").to_ascii_lowercase();
    let (base, digits, exponent) = match text.split_once('#') {
        Some((base, rest)) => {
            let (digits, exponent) = rest.split_once('#')?;
            (base.parse().ok().filter(|base| (2..=16).contains(base))?, digits, exponent.trim_start_matches('e'))
        }
        None => {
            let (digits, exponent) = text.split_once('e').unwrap_or((&text, ""));
            (10, digits, exponent)
        }
    };
    let exponent = if exponent.is_empty() { 0 } else { exponent.parse().ok()? };
    i128::from_str_radix(digits, base).ok()?.checked_mul(i128::from(base).checked_pow(exponent)?)
}

/// The value of a [`Token::Real`](crate::Token::Real), if it is finite.
pub fn real_value(text: &str) -> Option<f64> {
    text.replace('_', "").parse().ok().filter(|value: &f64| value.is_finite())
}

/// What stands between the quotes of a [`Token::String`](crate::Token::String), with escaped quotes undone.
pub fn string_value(text: &str) -> String {
    let text = text.strip_prefix('"').unwrap_or(text);
    text.strip_suffix('"').unwrap_or(text).replace("\"\"", "\"").replace("\\\"", "\"")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn literals_have_their_values() {
        for (text, value) in [("1_000", 1000), ("16#fF#", 255), ("2#1#e32", 1 << 32), ("3E+2", 300), ("16#E#E1", 224)] {
            assert_eq!(integer_value(text), Some(value), "{text}");
        }
        for text in ["2#2#", "99#1#", "1e99"] {
            assert_eq!(integer_value(text), None, "{text}");
        }
        assert_eq!(real_value("1_0.5e-1"), Some(1.05));
        assert_eq!(string_value(r#""a ""b"" \"c\"""#), r#"a "b" "c""#);
    }
}
