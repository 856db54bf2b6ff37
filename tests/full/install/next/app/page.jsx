// A client component that imports the package at its top. The build renders it on the server first.
"use client";
import { useEffect } from "react";
import { WebGpuContext } from "sluice-gpu";
import { installPython } from "sluice-gpu/python";
import { createTvmContext } from "sluice-gpu/tvm";
import { work } from "../page.js";

export default function Page() {
  useEffect(() => void work().then((result) => console.log(JSON.stringify(result))), []);
  return <p>{[WebGpuContext, installPython, createTvmContext].map((value) => typeof value).join()}</p>;
}
