//! The Node binding, which `engine/index.mjs` wraps. Calls run in order on a thread of ours, never on the JS thread
//! or in libuv's pool, which the host needs for its own files. Each takes JSON, resolves with the JSON of `{ok}` or
//! `{error}`, and never rejects.

// Only Node calls these, and a test binary registers nothing with it.
#![cfg_attr(test, allow(dead_code))]

pub mod calls;
mod pages;
pub mod queue;
mod request;

use calls::Channel;
use napi::Env;
use napi::bindgen_prelude::Object;
use napi_derive::napi;
use queue::{Queue, answer};
use request::Request;

use crate::error::Result;
use crate::settings;
use crate::workspace::{self, Workspace};

/// For what needs no workspace. It gets a thread of its own.
fn alone(env: &Env, json: String, work: fn(&mut Request) -> Result<String>) -> napi::Result<Object<'_>> {
    Queue::start()?.push(env, None, move |_, reply| reply(answer(|| work(&mut Request::new(json)))))
}

#[napi(catch_unwind)]
pub fn open<'env>(env: &'env Env, channel: &Channel, json: String) -> napi::Result<Object<'env>> {
    let (mut request, progress) = (Request::new(json), channel.progress.clone());
    channel.queue.push(env, None, move |workspace, reply| {
        reply(answer(|| {
            *workspace = Some(Workspace::open(request.read()?, request.settings()?, progress)?);
            request.reply(())
        }))
    })
}

#[napi(catch_unwind)]
pub fn check_settings(env: &Env, json: String) -> napi::Result<Object<'_>> {
    alone(env, json, |request| request.settings().and_then(|_| request.reply(())))
}

#[napi(catch_unwind)]
pub fn check_patterns(env: &Env, json: String) -> napi::Result<Object<'_>> {
    alone(env, json, |request| request.read().and_then(|given| request.reply(settings::bad_patterns(&given))))
}

#[napi(catch_unwind)]
pub fn list_stores(env: &Env, json: String) -> napi::Result<Object<'_>> {
    alone(env, json, |request| {
        request.read().and_then(workspace::list_stores).and_then(|done| request.reply(done))
    })
}

#[napi(catch_unwind)]
pub fn delete_store(env: &Env, json: String) -> napi::Result<Object<'_>> {
    alone(env, json, |request| {
        request.read().and_then(workspace::delete_store).and_then(|done| request.reply(done))
    })
}

#[napi(catch_unwind)]
pub fn find_workspace(env: &Env, json: String) -> napi::Result<Object<'_>> {
    alone(env, json, |request| {
        request.read().and_then(workspace::find_workspace).and_then(|done| request.reply(done))
    })
}

#[napi(catch_unwind)]
pub fn adopt_store(env: &Env, json: String) -> napi::Result<Object<'_>> {
    alone(env, json, |request| {
        request.read().and_then(workspace::adopt_store).and_then(|done| request.reply(done))
    })
}
