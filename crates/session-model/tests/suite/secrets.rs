use towpath_session_model::{has_secret, mask_secret_lines, mask_secrets};

#[test]
fn tokens_are_masked_wherever_they_stand() {
    let tail = "A1b2C3d4".repeat(5);
    let prefixes = [
        "sk-ant-api03-",
        "sk-proj-",
        "sk-",
        "sk_live_",
        "ghp_",
        "gho_",
        "github_pat_",
        "glpat-",
        "AIza",
        "xoxb-",
        "npm_",
        "hf_",
        "gsk_",
        "GOCSPX-",
        "hvs.",
        "SG.0123456789abcdefghijkl.",
        "eyJhbGciOiJIUzI1.eyJ",
    ];
    for prefix in prefixes {
        assert_eq!(mask_secrets(&format!("鍵{prefix}{tail}, ok")), "鍵[masked], ok", "{prefix}");
    }
    assert_eq!(mask_secrets(&format!("id AKIA{}", "AB12".repeat(4))), "id [masked]");
}

#[test]
fn the_name_of_a_secret_stays() {
    for (text, masked) in [
        ("postgres://app:p%40ssé@db/x", "postgres://app:[masked]@db/x"),
        ("Bearer 0123456789abcdefghijkl end", "Bearer [masked] end"),
        ("x-api-key: 0123456789abcdef0123456789abcdef", "x-api-key: [masked]"),
        (r"log\nghp_0123456789abcdefghijkl", r"log\n[masked]"),
        ("DB_PASSWORD=correct-horse make", "DB_PASSWORD=[masked] make"),
        (r#"{"api_key": "0123456789"}"#, r#"{"api_key": "[masked]"}"#),
    ] {
        assert_eq!(mask_secrets(text), masked);
    }
}

#[test]
fn a_private_key_is_masked_even_without_its_end() {
    let start = "-----BEGIN RSA PRIVATE KEY-----\nMIIE\nabcd";
    assert_eq!(
        mask_secrets(&format!("a {start}\n-----END RSA PRIVATE KEY----- b")),
        "a [masked] b"
    );
    assert_eq!(mask_secrets(&format!("a {start}")), "a [masked]");
}

#[test]
fn a_file_has_a_secret_only_if_it_looks_real() {
    let value = "A1b2C3d4".repeat(4);
    for real in [
        format!("ghp_{value}"),
        format!("DB_PASSWORD={value}"),
        format!("postgres://app:{value}@db/x"),
        format!("-----BEGIN RSA PRIVATE KEY-----\r\n{value}"),
        format!(r#""private_key": "-----BEGIN PRIVATE KEY-----\n{value}""#),
    ] {
        assert!(has_secret(&real), "{real}");
    }
    for made_up in [
        r#"login(password="correct-horse")"#,
        "postgres://postgres:postgres@localhost/db",
        "API_KEY=your-key-0123456789abcdef",
        "ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx",
        r#"const HEADER: &str = "-----BEGIN RSA PRIVATE KEY-----";"#,
    ] {
        assert!(!has_secret(made_up), "{made_up}");
    }
}

#[test]
fn ordinary_text_is_left_alone() {
    for text in [
        "the task-queue-needs-a-longer-name and sk-learn-is-a-library-name",
        "commit 9ee638586420169ba9578a9ea4fc52e476e35724",
        "let token = parse_next_token(); see https://example.com:8080/a@b",
        "the bearer of bad news; password: required",
    ] {
        assert_eq!(mask_secrets(text), text);
    }
}

/// Each has `@@` where its secret goes.
const PASTED: &str = r#"SECRET_KEY_BASE=@@
export AZURE_OPENAI_KEY="@@"
DB_PASS=@@ make
DB_PW=@@
API_KEYS=@@
GITHUB_PAT=@@
API_KEY_FOR_MAPS=@@
DB_PASSWORD_ADMIN=@@
ENV API_KEY @@
const apiKey: string = "@@"
define('DB_PASSWORD', '@@')
headers.set("X-API-Key", "@@")
auth=("admin", "@@")
<apiKey>@@</apiKey>
<add key="ApiKey" value="@@" />
{"name":"DB_PASSWORD","value":"@@"}
root:@@@tcp(db:3306)/app
AWS Secret Access Key [None]: @@
API key: @@
PGPASSWORD=@@ psql
API_KEY_STAGING_2=@@
  POSTGRES_PASSWORD: @@
  client_secret: '@@'
{"SecretAccessKey": "@@", "Region": "x"}
"{\"refreshToken\":\"@@\"}"
aws_secret_access_key = @@
aws configure set aws_secret_access_key @@
os.environ["DEPLOY_TOKEN"] = "@@"
'password' => '@@',
**Password:** @@
//registry.example.com/:_authToken=@@
AccountName=x;AccountKey=@@;EndpointSuffix=example.com
Server=db;Uid=sa;Pwd=@@;
jdbc:postgresql://db/x?user=app&password=@@&ssl=true
mongodb+srv://app:@@@db.example.com/x
Authorization: Token @@
-H 'authorization: Basic @@'
{"Authorization": "@@"}
X-Auth-Token: @@
Cookie: sessionid=@@
curl -s -u admin:@@ https://example.com
mysql --password @@ app
mysql -uroot -p@@ app
docker login -u dev -p @@
redis-cli -a @@ ping
machine example.com login dev password @@
CREATE USER app WITH PASSWORD '@@';
<password>@@</password>
https://example.com/a.zip?X-Amz-Expires=60&X-Amz-Signature=@@
https://example.com/a?sv=2022&sig=@@&sp=r
https://example.com/maps?key=@@
https://hooks.slack.com/services/T01ABCDEF/@@"#;

#[test]
fn what_people_paste_is_masked_and_nothing_around_it() {
    let secret = "Qp4Zn8Vt2Lc6Yh0Rd3Xm7Bs1Kw5Fg9Ja";
    for shape in PASTED.lines().chain(["- name: DB_PASSWORD\n  value: @@"]) {
        let text = shape.replacen("@@", secret, 1);
        let masked = mask_secrets(&text);
        assert_eq!(masked, shape.replacen("@@", "[masked]", 1));
        assert_eq!(mask_secrets(&masked), masked);
    }
}

#[test]
fn a_password_that_a_person_chose_is_masked_whole() {
    for (shape, password) in [
        ("DB_PASSWORD=@@ make", "Xk9&a;b#é"),
        ("db:\n  password: @@\n  port: 5432", "sunflower"),
        (r#"{"passphrase": "@@"}"#, "correct horse battery"),
        ("host=db password=@@ user=app", "sunflower"),
        ("mysql://root:@@@db/x", "ab/c@d"),
        ("curl --user dev:@@", "sunflower"),
    ] {
        let text = shape.replacen("@@", password, 1);
        assert_eq!(mask_secrets(&text), shape.replacen("@@", "[masked]", 1));
    }
}

#[test]
fn code_and_ids_stay_readable() {
    let code = r#"connect(password=password, token=self.token2, api_key=os.environ["API_KEY"])
    password: String,
password: string
"jsonwebtoken": "^9.0.2-beta1", CSRF_TOKEN = "csrf_token", ["password", "username"]
self.password = hashed
all tests pass: `MeasureRepoWithOptions`, with key: cache-Linux-9ee638586420169ba9578a9ea4fc52e476e35724
test_password: PASSED
existingSecret: postgres-credentials-v1
if pem.startswith("-----BEGIN PRIVATE KEY-----"): return
--- PASS: TestReview8BashBase64Literal (0.00s)
if password == other_password2 { Token::Ident }
const apiKey = process.env.API_KEY_V2;
{"password": "Enter your password", "key": "settings.page2.title", "max_tokens": 10000000}
API_TOKEN=$API_TOKEN DB_PASSWORD=${DB_PASSWORD} PWD=/src/api2 TOKEN=<token> USE_TOKEN=true
--- PASS: TestParse2Files (0.01s)
key: 9ee638586420169ba9578a9ea4fc52e476e35724
CACHE_KEY=9ee638586420169ba9578a9ea4fc52e476e35724 TOKEN_URL=https://example.com/oauth2/token
docker run -u 1000:1000 -p 3306:3306 mysql && mkdir -p build2
docker://example:v1@sha256:9ee638586420169ba9578a9ea4fc52e4
the --password flag, and the Authorization: Bearer header
grep "API_KEY=" config2.env "other""#;
    for line in code.lines() {
        assert_eq!(mask_secrets(line), line);
    }
}

#[test]
fn any_text_can_be_masked() {
    let pieces =
        ["é", "key", "PASSWORD", "=", ":", "\"", "\\", " ", "a1b2", "://", "@", " -p", "\n", ";"];
    let mut seed = 7_usize;
    for _ in 0..20_000 {
        let text = String::from_iter((0..12).map(|_| {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            pieces[(seed >> 33) % pieces.len()]
        }));
        let masked = mask_secrets(&text);
        assert!(masked == text || masked.contains("[masked]"), "{text}");
    }
}

#[test]
fn lines_out_of_a_key_are_masked_one_by_one() {
    let body = "MIIEvQIBADANBgkq".repeat(4);
    let digest = "0123456789abcdef".repeat(4);
    for (text, expected) in [
        (
            format!("{body}\nq0+w==\n-----END PRIVATE KEY-----\nnext"),
            "[masked]\n[masked]\n[masked]-----\nnext",
        ),
        (format!("  \"{body}\\n\" +\n{body}\n"), "[masked]\n[masked]\n"),
        (
            format!("-----BEGIN PRIVATE KEY-----\n{body}\n-----END PRIVATE KEY-----\nnext"),
            "[masked]\n[masked]\n[masked]\nnext",
        ),
        (digest.clone(), &digest),
    ] {
        assert_eq!(mask_secret_lines(&text), expected);
    }
}
