//! The names of files that hold secrets, and of folders that tools fill.

use std::path::Path;

const SECRET_NAMES: [&str; 20] = [
    ".env",
    ".dev.vars",
    ".git-credentials",
    ".htpasswd",
    ".netrc",
    ".pgpass",
    ".pypirc",
    ".secrets",
    ".vault-token",
    "credentials",
    "credentials.json",
    "id_dsa",
    "id_ecdsa",
    "id_ed25519",
    "id_rsa",
    "kubeconfig",
    "secrets.json",
    "secrets.toml",
    "secrets.yaml",
    "secrets.yml",
];
const SECRET_STARTS: [&str; 5] = [".env.", ".env-", ".env_", "id_ed25519_", "id_rsa_"];
const SECRET_ENDS: [&str; 14] = [
    ".auto.tfvars",
    ".env",
    ".jks",
    ".kdbx",
    ".key",
    ".keystore",
    ".p12",
    ".p8",
    ".pfx",
    ".ppk",
    ".tfstate",
    "key.pem",
    "secrets.tfvars",
    "terraform.tfvars",
];
const BACKUP_ENDS: [&str; 6] = ["~", ".backup", ".bak", ".old", ".orig", ".save"];
/// As a part of a name, these mark a file that is meant to be shared.
const PUBLIC_PARTS: [&str; 8] =
    ["defaults", "dist", "example", "md", "pub", "sample", "template", "ts"];

const DEPENDENCY_NAMES: [&str; 14] = [
    ".gradle",
    ".next",
    ".pnpm-store",
    ".svelte-kit",
    ".terraform",
    ".tox",
    ".turbo",
    ".venv",
    "__pycache__",
    "bower_components",
    "jspm_packages",
    "node_modules",
    "site-packages",
    "venv",
];
/// Files that a tool leaves in the folder that it fills, whatever that is called.
const DEPENDENCY_SIGNS: [&str; 3] = ["CACHEDIR.TAG", "conda-meta", "pyvenv.cfg"];
/// Names that source folders have too, each with the manifests beside which it is a tool's.
const BESIDE_MANIFEST: [(&str, &[&str]); 4] = [
    ("Pods", &["Podfile"]),
    ("deps", &["mix.exs"]),
    ("target", &["Cargo.toml", "build.sbt", "pom.xml"]),
    ("vendor", &["Cargo.toml", "Gemfile", "composer.json", "go.mod"]),
];

pub(super) fn has_secret_name(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    if name.split(['.', '-', '_']).any(|part| PUBLIC_PARTS.contains(&part)) {
        return false;
    }
    let name = BACKUP_ENDS.iter().find_map(|end| name.strip_suffix(end)).unwrap_or(&name);
    SECRET_NAMES.contains(&name)
        || SECRET_STARTS.iter().any(|start| name.starts_with(start))
        || SECRET_ENDS.iter().any(|end| name.ends_with(end))
}

pub(super) fn is_dependency_folder(folder: &Path) -> bool {
    let has_beside = |manifest: &&str| folder.with_file_name(manifest).exists();
    has_dependency_name(folder)
        || DEPENDENCY_SIGNS.iter().any(|sign| folder.join(sign).exists())
        || folder.join("modules.txt").exists() && folder.ends_with("vendor")
        || BESIDE_MANIFEST
            .iter()
            .any(|(name, manifests)| folder.ends_with(name) && manifests.iter().any(has_beside))
}

pub(super) fn has_dependency_name(path: &Path) -> bool {
    DEPENDENCY_NAMES.iter().any(|name| path.ends_with(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn templates_public_keys_and_source_files_have_no_secret_name() {
        for secret in [
            ".env",
            ".env~",
            ".env_prod",
            "secrets.yaml.bak",
            "a.tfstate.backup",
            "api/.ENV.local",
            "prod.env",
            "id_rsa",
            "tls/server.key",
            "privkey.pem",
        ] {
            assert!(has_secret_name(secret.as_ref()), "{secret}");
        }
        for plain in [
            ".env.example",
            "example.env",
            "id_rsa.pub",
            "env.py",
            "credentials.rs",
            "ca.pem",
            ".env.d.ts",
        ] {
            assert!(!has_secret_name(plain.as_ref()), "{plain}");
        }
    }
}
