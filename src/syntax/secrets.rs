//! Statements that must not be written down, in the history or in a saved script.

const SECRET_KEYS: &[&str] =
    &["secret", "password", "passwd", "token", "credential", "access.key", "accesskey", "account.key"];
const SECRET_QUERIES: &[&str] = &["signature=", "sig=", "token=", "password="];

/// Whether the text SETs a key that is named like a credential, or has a URL that carries one.
pub fn holds_secret(text: &str) -> bool {
    let text = text.to_lowercase();
    let sets_one = text.split([';', '\n']).any(|statement| {
        let mut words = statement.split_whitespace();
        words.next() == Some("set") && words.next().is_some_and(|key| SECRET_KEYS.iter().any(|part| key.contains(part)))
    });
    let carries_one = |url: &str| {
        let url = url.split(char::is_whitespace).next().unwrap_or(url);
        // A secret key may hold slashes, so the host cannot be told by the first of them.
        let has_password = url.split_once('@').is_some_and(|(user, _)| user.contains(':'));
        has_password
            || url.split_once('?').is_some_and(|(_, query)| SECRET_QUERIES.iter().any(|part| query.contains(part)))
    };
    sets_one || text.split("://").skip(1).any(carries_one)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_told_from_words() {
        for text in
            ["a;\nSET fs.s3a.secret.key 'x'", "a = LOAD 's3n://id:k/ey@bucket/x';", "ls https://h/f?X-Amz-Signature=1"]
        {
            assert!(holds_secret(text), "{text}");
        }
        for text in
            ["SET job.name 'secret'", "tokens = LOAD 's3://bucket/passwords';", "a = LOAD 'abfs://data@account/x';"]
        {
            assert!(!holds_secret(text), "{text}");
        }
    }
}
