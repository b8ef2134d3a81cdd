//! OIDC tokens and SCIM.
