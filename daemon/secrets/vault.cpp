#include "daemon/secrets/vault.hpp"

#include <algorithm>

#include "daemon/secrets/digest.hpp"
#include "policy/secrets/secret_marks.hpp"
#include "policy/secrets/secret_shapes.hpp"
#include "protocol/rpc/bytes.hpp"

namespace sbx {

namespace {

std::string alphabet_of(std::string_view text) {
  const bool is_hexadecimal = text.find_first_not_of("0123456789abcdef-") == std::string_view::npos;
  std::string alphabet = std::ranges::any_of(text, ascii::is_digit) ? "0123456789" : "";
  if (std::ranges::any_of(text, ascii::is_upper)) alphabet += "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
  if (alphabet.empty() || std::ranges::any_of(text, ascii::is_lower))
    alphabet += is_hexadecimal ? "abcdef" : "abcdefghijklmnopqrstuvwxyz";
  return alphabet;
}

/// Where the word stands alone, or after an escape such as `\n` or `%3A`.
std::vector<std::size_t> places_of(const std::string& word, const std::string& text) {
  constexpr std::size_t unmistakable = 12;
  const auto is_part = [&](std::size_t at) { return at < text.size() && ascii::is_identifier(text[at]); };
  std::vector<std::size_t> places;
  for (std::size_t at = text.find(word); at != std::string::npos; at = text.find(word, at + word.size())) {
    if (word.size() >= unmistakable || (!is_part(at - 1) && !is_part(at + word.size()))) places.push_back(at);
  }
  return places;
}

}  // namespace

std::string Vault::placeholder_for(std::string_view secret) const {
  const std::size_t kept = size_of_public_part(secret);
  const std::string alphabet = alphabet_of(secret.substr(kept));
  std::string placeholder(secret);
  std::string random = keyed_digest_of(Digest::sha256, key_, secret);
  for (std::size_t at = kept; at < secret.size(); ++at) {
    if (at % random.size() == 0) random = keyed_digest_of(Digest::sha256, key_, random);
    if (!is_among(secret[at], "-_.=\n"))
      placeholder[at] = alphabet[static_cast<unsigned char>(random[at % random.size()]) % alphabet.size()];
  }
  return placeholder;
}

Vault::Redacted Vault::redact(std::string text, const std::vector<StoredSecret>& found,
                              const std::string& source) {
  constexpr std::size_t most_held = 100'000;
  if (held_.size() + found.size() > most_held)
    throw std::runtime_error("the session has met 100,000 secrets");
  std::vector<HeldSecret> secrets;
  for (const StoredSecret& secret : found) {
    // A command has copied a redacted file.
    if (const auto copied = held_.find(secret.value); copied != held_.end()) {
      secrets.push_back(copied->second);
      continue;
    }
    const std::string original = text.substr(secret.begin, secret.size);
    const bool is_plain = secret.coding == StoredSecret::Coding::plain;
    HeldSecret held{
        placeholder_for(is_plain ? original : secret.value), secret.value, {}, secret.key, source};
    for (const std::string& host : secret.hosts) held.hosts.push_back(HostPattern::parse(host, true));
    std::string served = held.placeholder;
    if (secret.coding == StoredSecret::Coding::base64_login) {
      const std::string login = from_base64(original).value_or("");
      served.insert(0, login.substr(0, login.find(':') + 1));
    }
    if (!is_plain) served = to_base64(served);
    served.resize(secret.size, '=');
    text.replace(secret.begin, secret.size, served);
    Original& known = originals_[source][served];
    known.text = original;
    known.places.emplace(secret.key, secret.hosts);
    if (!held.hosts.empty() || !held_.contains(held.placeholder)) held_[held.placeholder] = held;
    secrets.push_back(std::move(held));
  }
  return {std::move(text), std::move(secrets)};
}

std::string Vault::restore(const std::string& edited, const std::string& path,
                           const SecretSource& source) const {
  const auto originals = originals_.find(path);
  if (originals == originals_.end()) return edited;
  std::map<std::size_t, const Original*> places;
  for (const auto& [served, original] : originals->second) {
    for (const std::size_t at : places_of(served, edited)) places[at] = &original;
  }
  const auto wanted = places;
  std::string text;
  // The real text must be read as the same secrets, or its next copy would show them. Each round drops the
  // places where it is not.
  for (int round = 0, dropped = 1; dropped != 0; ++round) {
    constexpr int most_rounds = 4;
    if (round == most_rounds) places.clear();
    text = edited;
    for (const auto& [at, original] : places) text.replace(at, original->text.size(), original->text);
    const std::vector<StoredSecret> found =
        places.empty() ? std::vector<StoredSecret>() : find_secrets(text, source).secrets;
    dropped = static_cast<int>(std::erase_if(places, [&](const auto& place) {
      const auto secret = std::ranges::lower_bound(found, place.first, {}, &StoredSecret::begin);
      return secret == found.end() || secret->begin != place.first ||
             secret->size != place.second->text.size() ||
             !place.second->places.contains({secret->key, secret->hosts});
    }));
  }
  std::set<const Original*> restored;
  for (const auto& [at, original] : places) restored.insert(original);
  for (const auto& [at, original] : wanted) {
    if (restored.contains(original)) continue;
    const std::string& key = original->places.rbegin()->first;
    throw std::runtime_error("the change would put a placeholder in place of " +
                             (key.empty() ? "a secret" : key) + ", which must keep its key and its host");
  }
  return text;
}

}  // namespace sbx
