//! Who people are, according to others: OpenID Connect, SCIM and room rosters.
