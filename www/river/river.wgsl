// Water by the lattice Boltzmann method: each cell holds how much moves in each of nine directions.
// Lengths are in cells and times in steps. The ink and the picture have two pixels a cell each way.

override width: i32;
override height: i32;
// How many steps of `flow` one `carry` stands for.
override steps: f32;

struct Settings {
  post: vec2f,
  radius: f32,
  speed: f32,
  viscosity: f32,
  view: u32,
}

@group(0) @binding(0) var<uniform> settings: Settings;
@group(0) @binding(1) var<storage> old_water: array<f32>;
@group(0) @binding(2) var<storage, read_write> water: array<f32>;
@group(0) @binding(3) var<storage, read_write> velocity: array<vec2f>;
@group(0) @binding(4) var<storage> old_ink: array<vec3f>;
@group(0) @binding(5) var<storage, read_write> ink: array<vec3f>;
@group(0) @binding(6) var<storage, read_write> pixels: array<u32>;

// Past about a third of a cell a step, the method blows up.
const FASTEST = 0.25;

fn direction(way: i32) -> vec2i {
  return vec2(way % 3, way / 3) - 1;
}

// What moves that way in water that has settled.
fn settled(way: i32, density: f32, u: vec2f) -> f32 {
  let d = direction(way);
  let along = dot(vec2f(d), u);
  let weight = select(1.0, 4.0, d.x == 0) * select(1.0, 4.0, d.y == 0) / 36;
  return weight * density * (1 + 3 * along + 4.5 * along * along - 1.5 * dot(u, u));
}

fn cell(at: vec2i) -> i32 {
  return clamp(at.y, 0, height - 1) * width + clamp(at.x, 0, width - 1);
}

fn pixel(at: vec2i) -> i32 {
  return clamp(at.y, 0, 2 * height - 1) * 2 * width + clamp(at.x, 0, 2 * width - 1);
}

// Negative inside the post.
fn from_post(place: vec2f) -> f32 {
  return distance(place, settings.post * vec2(f32(width), f32(height))) - settings.radius * f32(height);
}

fn velocity_at(place: vec2f) -> vec2f {
  let at = vec2i(floor(place - 0.5));
  let t = fract(place - 0.5);
  return mix(
    mix(velocity[cell(at)], velocity[cell(at + vec2(1, 0))], t.x),
    mix(velocity[cell(at + vec2(0, 1))], velocity[cell(at + 1)], t.x),
    t.y,
  );
}

@compute @workgroup_size(16, 8) fn fill(@builtin(global_invocation_id) id: vec3u) {
  let at = vec2i(id.xy);
  if (at.x >= width || at.y >= height) { return; }
  // A sideways nudge behind the post, so that the eddies need not grow from rounding errors.
  let behind = from_post(vec2f(at) - vec2(2 * settings.radius * f32(height), 0)) < 0;
  let u = settings.speed * vec2(1, select(0.0, 1.0, behind));
  for (var way = 0; way < 9; way++) { water[way * width * height + cell(at)] = settled(way, 1, u); }
}

@compute @workgroup_size(16, 8) fn flow(@builtin(global_invocation_id) id: vec3u) {
  let at = vec2i(id.xy);
  if (at.x >= width || at.y >= height) { return; }
  var arrived: array<f32, 9>;
  var density = 0.0;
  var u = vec2f();
  for (var way = 0; way < 9; way++) {
    arrived[way] = old_water[way * width * height + cell(at - direction(way))];
    density += arrived[way];
    u += arrived[way] * vec2f(direction(way));
  }
  density = clamp(density, 0.5, 2);
  u /= density;
  u *= FASTEST / max(length(u), FASTEST);

  // Smagorinsky's model thickens the water where it is sheared hardest, which keeps thin water stable.
  var stress = vec3f();
  for (var way = 0; way < 9; way++) {
    let d = vec2f(direction(way));
    stress += (arrived[way] - settled(way, density, u)) * vec3(d * d, sqrt(2.0) * d.x * d.y);
  }
  let relaxation = 0.5 + 3 * settings.viscosity;
  var kept = 1 - 2 / (relaxation + sqrt(relaxation * relaxation + 0.6 * length(stress) / density));

  var goal = vec3(u, density);
  if (at.x == 0 || at.y == 0 || at.x == width - 1 || at.y == height - 1) {
    goal = vec3(settings.speed, 0, 1);
    kept = 0;
  } else if (from_post(vec2f(at) + 0.5) < 0) {
    goal = vec3(0, 0, density);
    kept = 0;
  }
  for (var way = 0; way < 9; way++) {
    let calm = settled(way, goal.z, goal.xy);
    water[way * width * height + cell(at)] = calm + kept * (arrived[way] - calm);
  }
  velocity[cell(at)] = goal.xy;
}

fn rainbow(t: f32) -> vec3f {
  return 0.55 + 0.45 * cos(6.283 * (t + vec3(0.5, 0.17, 0.02)));
}

@compute @workgroup_size(16, 8) fn carry(@builtin(global_invocation_id) id: vec3u) {
  let at = vec2i(id.xy);
  if (at.x >= 2 * width || at.y >= 2 * height) { return; }
  let place = (vec2f(at) + 0.5) / 2;
  let source = vec2f(at) - 2 * steps * velocity_at(place - steps / 2 * velocity_at(place));
  let corner = vec2i(floor(source));
  let t = fract(source);
  var colour = mix(
    mix(old_ink[pixel(corner)], old_ink[pixel(corner + vec2(1, 0))], t.x),
    mix(old_ink[pixel(corner + vec2(0, 1))], old_ink[pixel(corner + 1)], t.x),
    t.y,
  );
  if (at.x == 0) {
    let y = place.y / f32(height);
    colour = rainbow(1.4 * y - 0.2) * smoothstep(-0.2, 0.5, cos(6.283 * 17 * (y - 0.5)));
  }
  ink[pixel(at)] = select(colour, vec3(1), from_post(place) < 0);
}

@compute @workgroup_size(16, 8) fn paint(@builtin(global_invocation_id) id: vec3u) {
  let at = vec2i(id.xy);
  if (at.x >= 2 * width || at.y >= 2 * height) { return; }
  let place = (vec2f(at) + 0.5) / 2;
  var colour = old_ink[pixel(at)];
  if (settings.view == 1) {
    let across = velocity_at(place + vec2(1, 0)) - velocity_at(place - vec2(1, 0));
    let down = velocity_at(place + vec2(0, 1)) - velocity_at(place - vec2(0, 1));
    let spin = clamp((across.y - down.x) * f32(height) / 6, -1.5, 1.5);
    colour = abs(spin) * select(vec3(0.2, 0.7, 1), vec3(1, 0.45, 0.2), spin > 0);
  }
  colour = mix(vec3(0.16, 0.2, 0.24), max(colour, vec3(0.03, 0.04, 0.06)), saturate(2 * from_post(place) + 1));
  pixels[pixel(at)] = pack4x8unorm(vec4(colour, 1));
}
