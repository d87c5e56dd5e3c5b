// RUN: amp-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{'amp.precision' must be "f32", not "bf16"}}
func.func private @narrow_pin() attributes {amp.precision = "bf16"}

// -----

// expected-error @below {{'amp.precision' must be "f32", not f32}}
%type_as_pin = arith.constant {amp.precision = f32} 0.0 : f32

// -----

// expected-error @below {{unknown op attribute "amp.percision"}}
func.func private @misspelled() attributes {amp.percision = "f32"}

// -----

// expected-error @below {{unknown op attribute "amp.frozen"}}
func.func private @frozen_function() attributes {amp.frozen}

// -----

// expected-error @below {{unknown attribute "amp.precision" on argument 1}}
func.func private @pinned_argument(f32, f32 {amp.precision = "f32"})

// -----

// expected-error @below {{"amp.frozen" on argument 0 takes no value}}
func.func private @frozen_with_value(f32 {amp.frozen = false})

// -----

// expected-error @below {{argument 0 is "amp.prepared", but the function has no 'amp.prepare'}}
func.func private @no_prepare(f32 {amp.prepared})

// -----

// expected-error @below {{'amp.prepare' belongs on a function and must name another}}
func.func private @missing() attributes {amp.prepare = @nothing}

// -----

// expected-error @below {{'amp.prepare' belongs on a function and must name another}}
func.func private @itself() attributes {amp.prepare = @itself}

// -----

func.func private @prepare(f32) -> bf16

// expected-error @below {{'amp.prepare' belongs on a function and must name another}}
func.func private @string() attributes {amp.prepare = "prepare"}

// -----

func.func private @prepare(f32) -> bf16

// expected-error @below {{'amp.prepare' belongs on a function and must name another}}
%not_a_function = arith.constant {amp.prepare = @prepare} 0.0 : f32

// -----

func.func private @prepare(f32) -> bf16

// expected-error @below {{prepared arguments must come last}}
func.func private @order(bf16 {amp.prepared}, f32 {amp.frozen}) attributes {amp.prepare = @prepare}

// -----

func.func private @prepare(f32) -> bf16

// expected-error @below {{@prepare must take the frozen arguments and return the prepared ones}}
func.func private @not_frozen(f32, bf16 {amp.prepared}) attributes {amp.prepare = @prepare}

// -----

func.func private @prepare(f32) -> bf16

// expected-error @below {{@prepare must take the frozen arguments and return the prepared ones}}
func.func private @wrong_type(f32 {amp.frozen}, f16 {amp.prepared}) attributes {amp.prepare = @prepare}

// -----

// expected-error @below {{'amp.narrow' must be a dictionary whose 'type' is bf16 or f16}}
%bare_type = arith.constant {amp.narrow = bf16} 0.0 : f32

// -----

// expected-error @below {{'amp.narrow' must be a dictionary whose 'type' is bf16 or f16}}
%wide_type = arith.constant {amp.narrow = {type = f32}} 0.0 : f32

// -----

// expected-error @below {{unknown key "result" in 'amp.narrow'}}
%unknown_key = arith.constant {amp.narrow = {type = f16, result = array<i32: 0>}} 0.0 : f32

// -----

// expected-error @below {{"results" in 'amp.narrow' must be an i32 array of positions below 1}}
%too_high = arith.constant {amp.narrow = {type = f16, results = array<i32: 1>}} 0.0 : f32

// -----

// expected-error @below {{"results" in 'amp.narrow' must be an i32 array of positions below 1}}
%negative = arith.constant {amp.narrow = {type = f16, results = array<i32: -1>}} 0.0 : f32

// -----

// expected-error @below {{"arguments" in 'amp.narrow' must be an i32 array of positions below 1}}
func.func @list(%x: f32) attributes {amp.narrow = {type = f16, arguments = [0]}} {
  return
}

// -----

// expected-error @below {{'amp.reason' must be a string}}
%number_as_reason = arith.constant {amp.reason = 1} 0.0 : f32
