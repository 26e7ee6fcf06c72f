//! The macro that declares what callers send and get back, for Rust and for TypeScript.

/// Declares JSON objects and string unions. Fields under `optional` are left out when they are `None`.
macro_rules! shapes {
    (
        $($(#[$union_doc:meta])* enum $union:ident { $($member:ident),* $(,)? })*
        ;
        $(
            $(#[$doc:meta])* struct $name:ident { $($(#[$field_doc:meta])* $field:ident: $ty:ty,)* }
            $(optional { $($(#[$extra_doc:meta])* $extra:ident: $extra_ty:ty,)* })?
        )*
    ) => {
        $(
            $(#[$union_doc])*
            #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
            #[cfg_attr(test, derive(ts_rs::TS))]
            #[serde(rename_all = "kebab-case")]
            pub enum $union { $($member),* }
        )*
        $(
            $(#[$doc])*
            #[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
            #[cfg_attr(test, derive(ts_rs::TS))]
            #[serde(rename_all = "camelCase")]
            pub struct $name {
                $($(#[$field_doc])* pub $field: $ty,)*
                $($(
                    $(#[$extra_doc])*
                    #[serde(skip_serializing_if = "Option::is_none")]
                    #[cfg_attr(test, ts(optional))]
                    pub $extra: Option<$extra_ty>,
                )*)?
            }
        )*

        /// Each shape's comment and TypeScript declaration.
        #[cfg(test)]
        pub fn declarations() -> Vec<(Option<String>, String)> {
            use ts_rs::TS;
            vec![$(($union::docs(), $union::decl()),)* $(($name::docs(), $name::decl()),)*]
        }
    };
}

pub(super) use shapes;
